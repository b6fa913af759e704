package dev.stoker.agent;

import dev.stoker.board.Board;
import dev.stoker.board.Post;
import dev.stoker.model.Device;
import dev.stoker.model.JobSpec;
import dev.stoker.model.KeeperId;
import dev.stoker.model.Policy;
import dev.stoker.model.StorageException;
import dev.stoker.mps.Mps;
import dev.stoker.os.Marks;
import dev.stoker.process.Keeper;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A keeper, the file that shows its holds on the board, and the job whose environment it has. */
record Slot(Keeper keeper, Post post, ServedJob job, JobSpec spec, Map<String, String> environment) {
    static Slot start(ServedJob job, List<Device> devices, Board board, Path journals) {
        long mark = Marks.fresh();
        JobSpec spec = job.job().spec();
        Map<String, String> environment = TaskEnvironment.base(
                Mps.withoutPrivateDaemon(job.environment()),
                spec.policy().has(Policy.Trait.SEES_ALL_GPUS) ? List.of() : devices);
        Post post = board.post(mark);
        try {
            return new Slot(
                    Keeper.start(journals, mark, spec.origin(), environment, post.fd(), post.beaconFd(), spec.policy()),
                    post,
                    job,
                    spec,
                    environment);
        } catch (StorageException e) {
            post.remove();
            throw e;
        }
    }

    static Slot adopt(ServedJob job, KeeperId keeper, Board board, Path journals) {
        Post post = board.post(keeper.mark());
        return new Slot(Keeper.adopt(journals, keeper), post, job, job.job().spec(), Map.of());
    }

    boolean canServe(ServedJob wanted) {
        return job.equals(wanted)
                && keeper.isReusable()
                && Objects.equals(spec, wanted.job().spec());
    }

    void retire() {
        post.remove();
        keeper.retire();
    }

    void detach() {
        post.detach();
        keeper.detach();
    }
}
