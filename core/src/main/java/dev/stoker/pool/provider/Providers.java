package dev.stoker.pool.provider;

import dev.stoker.json.Json;
import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderKind;
import java.util.List;
import java.util.Optional;

/** The list of the kinds of pool. */
public final class Providers {
    public static final List<ProviderKind> KINDS = List.of(
            SbatchOptions.KIND,
            BatchOptions.kind(new GridEngine()),
            BatchOptions.kind(new Pbs()),
            BatchOptions.kind(new Lsf()),
            Ray.Config.KIND,
            KubernetesConfig.KIND,
            Ssh.Config.KIND,
            Ec2.Config.KIND,
            Scripts.Config.KIND);

    private Providers() {}

    public static Optional<ProviderKind> named(String name) {
        return KINDS.stream().filter(kind -> kind.name().equals(name)).findFirst();
    }

    public static Json json(ProviderConfig config) {
        return config.json().put("kind", config.kind().name());
    }

    public static ProviderConfig read(Json json) {
        String name = json.string("kind");
        ProviderKind kind = named(name)
                .orElseThrow(
                        () -> new UsageException("a pool of the kind " + Shell.quote(name) + " needs a newer Stoker"));
        return kind.fromJson().apply(json);
    }
}
