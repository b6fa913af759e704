package dev.stoker.e2e.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code --warm} with the real libraries, in the interpreter that STOKER_TEST_PYTHON names. */
class WarmLibrariesIT {
    private static final String PYTHON = System.getenv("STOKER_TEST_PYTHON");

    /** Prints the packages whose code ran in this very process. */
    private static final String PREAMBLE = """
            import sys
            ran = set()
            sys.addaudithook(lambda event, args: event == "import" and ran.add(args[0]))
            """;

    private final Sandbox box = new Sandbox();

    @BeforeEach
    void needsLibraries() {
        assumeTrue(PYTHON != null, "STOKER_TEST_PYTHON names no Python with PyTorch, scikit-learn, Hydra and JAX");
    }

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void pytorchWithWorkersAndSpawn() {
        List<String> unseeded = compare("torch.optim.adam torch._dynamo.config", "", """
                import os
                os.environ["OMP_NUM_THREADS"] = "1"
                import random, numpy, torch
                def child(rank): print("spawned", rank, torch.ones(2).sum().item())
                if __name__ == "__main__":
                    print("unseeded", random.random(), numpy.random.rand(), torch.rand(1).item())
                    random.seed(1); numpy.random.seed(1); torch.manual_seed(1)
                    model = torch.nn.Linear(4, 1)
                    optimiser = torch.optim.Adam(model.parameters())
                    for batch in torch.utils.data.DataLoader(torch.randn(32, 4), 8, shuffle=True, num_workers=2):
                        loss = model(batch).square().mean()
                        loss.backward(); optimiser.step()
                    print(loss.item(), random.random(), numpy.random.rand(), torch.get_num_threads())
                    torch.multiprocessing.spawn(child)
                """);
        assertThat(unseeded.stream().flatMap(line -> List.of(line.split(" ")).subList(1, 4).stream()))
                .hasSize(9)
                .doesNotHaveDuplicates();
    }

    @Test
    void scikitLearnWithThreadsAndProcesses() {
        compare("sklearn.base numpy.linalg", "", """
                import numpy
                from sklearn.cluster import KMeans
                from sklearn.datasets import load_digits
                from sklearn.ensemble import RandomForestClassifier
                from sklearn.model_selection import cross_val_score
                x, y = load_digits(return_X_y=True)
                print(round(KMeans(3, random_state=0).fit(x).inertia_), numpy.trace(x @ x.T))
                print(cross_val_score(RandomForestClassifier(5, random_state=0), x, y, cv=2, n_jobs=2))
                """);
    }

    @Test
    void hydraWithItsConfigurationAndTraceback() {
        box.write("conf/config.yaml", "lr: 0.1");
        compare("omegaconf.base hydra.main", "lr=0.5 hydra.run.dir=out", """
                import hydra
                @hydra.main(config_path="conf", config_name="config", version_base=None)
                def main(config):
                    print(config, hydra.core.hydra_config.HydraConfig.get().job.name)
                    raise ValueError("diverged")
                main()
                """);
    }

    @Test
    void jaxWithAVariableThatItReadsOnImport() {
        compare("jax.numpy", "", """
                import os
                os.environ["JAX_ENABLE_X64"] = "1"
                import jax
                x = jax.random.normal(jax.random.key(0), (4,))
                print(x.dtype, jax.jit(jax.grad(lambda x: (x ** 2).sum()))(x))
                """);
    }

    /** The last warm task must not load the {@code modules} itself. Returns the lines that start with "unseeded". */
    private List<String> compare(String modules, String arguments, String script) {
        box.write("task.py", PREAMBLE + """
                import atexit
                if __name__ == "__main__":
                    atexit.register(lambda: open("loaded", "w").write("\\n".join(ran & sys.modules.keys())))
                """ + script);
        String task = " --ids a --print -- " + PYTHON + " task.py " + arguments;
        Result cold = box.shell("stoker run" + task);
        assertThat(box.lines("loaded")).contains(modules.split(" "));
        Result warm = box.shell("stoker run --warm --chunks 3" + task);
        assertThat(warm.err()).doesNotContain("--warm:");
        assertThat(box.lines("loaded")).doesNotContain(modules.split(" "));
        assertThat(warm.code()).isEqualTo(cold.code());
        String unseeded = "(?m)^unseeded.*\n";
        assertThat(warm.out().replaceAll(unseeded, ""))
                .isEqualTo(cold.out().replaceAll(unseeded, "").repeat(3));
        return warm.lines().stream().filter(line -> line.startsWith("unseeded")).toList();
    }
}
