package dev.stoker.service;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.StokerException;
import dev.stoker.model.UsageException;
import dev.stoker.pool.Ec2;
import dev.stoker.pool.Launch;
import dev.stoker.pool.Provider;
import dev.stoker.pool.Ray;
import dev.stoker.pool.Scripts;
import dev.stoker.pool.Slurm;
import dev.stoker.pool.Ssh;
import dev.stoker.pool.Tags;
import java.nio.file.Path;
import java.util.Map;

/** Turns a {@link PoolSite} into its provider, and stores it. */
final class Providers {
    private Providers() {}

    /** {@code files} is a folder that Slurm's nodes share, for scripts and logs. */
    static Provider of(Workspace workspace, PoolRequest request, Tags tags, Launch launch, Path files) {
        Map<String, String> environment = workspace.environment();
        return switch (request.site()) {
            case PoolSite.Slurm site -> new Slurm(environment, site.options(), launch, files);
            case PoolSite.Ray site -> new Ray(site.address(), environment, request.gpus(), launch);
            case PoolSite.Ssh site -> new Ssh(site.hosts(), site.options(), environment, tags, launch, workspace::note);
            case PoolSite.Ec2 site -> new Ec2(options(site), environment, tags, launch, request.startWithin());
            case PoolSite.Script site ->
                new Scripts(
                        new Scripts.Commands(site.start(), site.list(), site.stop(), site.directory()),
                        environment,
                        tags,
                        launch);
        };
    }

    /** Differs between sites whose listings would not show each other's allocations. It may ask the provider. */
    static String place(Workspace workspace, PoolSite site) {
        return switch (site) {
            case PoolSite.Slurm _ -> new Slurm(workspace.environment()).cluster();
            case PoolSite.Ray ray -> ray.address();
            case PoolSite.Ssh _ -> "";
            case PoolSite.Ec2 ec2 -> Ec2.templateId(options(ec2), workspace.environment());
            case PoolSite.Script script -> script.directory() + "\n" + script.list();
        };
    }

    /** The folder of this installation. */
    static String installation() {
        String lib = System.getProperty("stoker.lib");
        if (lib == null) {
            throw new StokerException("a pool needs the installed Stoker, which its machines can run");
        }
        return lib.substring(0, lib.lastIndexOf('/'));
    }

    static Json json(PoolSite site) {
        Json json = new Json().put("kind", site.kind());
        return switch (site) {
            case PoolSite.Slurm slurm -> json.put("options", slurm.sbatch()).put("template", slurm.template());
            case PoolSite.Ray ray -> json.put("address", ray.address());
            case PoolSite.Ssh ssh -> json.put("hosts", ssh.hosts()).put("options", ssh.options());
            case PoolSite.Ec2 ec2 ->
                json.put("template", ec2.template())
                        .put("spot", ec2.spot())
                        .put("user", ec2.user())
                        .put("options", ec2.options());
            case PoolSite.Script script ->
                json.put("start", script.start())
                        .put("list", script.list())
                        .put("stop", script.stop())
                        .put("directory", script.directory());
        };
    }

    static PoolSite site(Json json) {
        return switch (json.string("kind")) {
            case "slurm" -> new PoolSite.Slurm(json.strings("options"), json.string("template"));
            case "ray" -> new PoolSite.Ray(json.string("address"));
            case "ssh" -> new PoolSite.Ssh(json.strings("hosts"), json.strings("options"));
            case "ec2" ->
                new PoolSite.Ec2(
                        json.string("template"), json.flag("spot"), json.string("user"), json.strings("options"));
            case "script" ->
                new PoolSite.Script(
                        json.string("start"), json.string("list"), json.string("stop"), json.string("directory"));
            default ->
                throw new UsageException(
                        "a pool of the kind " + Shell.quote(json.string("kind")) + " needs a newer Stoker");
        };
    }

    private static Ec2.Options options(PoolSite.Ec2 site) {
        return new Ec2.Options(site.template(), site.spot(), site.user(), site.options());
    }
}
