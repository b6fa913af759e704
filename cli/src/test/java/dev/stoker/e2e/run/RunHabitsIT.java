package dev.stoker.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.e2e.support.Result;
import dev.stoker.e2e.support.Sandbox;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Input that was written for bash, GNU parallel or Hydra. The advice that Stoker prints must work when pasted. */
class RunHabitsIT {
    private static final String PYTHON = System.getenv("STOKER_TEST_PYTHON");

    private final Sandbox box = new Sandbox();

    @AfterEach
    void close() {
        box.close();
    }

    @Test
    void aScriptIsRefusedBeforeAnythingRuns() {
        box.write("all.sh", "#!/bin/bash\ntouch ran\nDEST=harvest\necho $DEST/one >> into\n");

        for (String form : new String[] {"run all.sh", "submit < all.sh", "run --dry-run all.sh"}) {
            Result refused = box.shell("stoker " + form).exits(2);
            assertThat(refused.err()).contains("line 3", "'DEST=harvest'", "-- bash", "--setup", "--lines");
            assertThat(refused.out()).isEmpty();
        }
        assertThat(box.work.resolve("ran")).doesNotExist();

        assertThat(box.shell("cat all.sh | stoker run").succeeds().err()).contains("warning: stdin, line 3");
        assertThat(box.stoker("run", "--lines", "all.sh").succeeds().err()).doesNotContain("warning");
        assertThat(box.lines("into")).containsExactly("/one", "/one");
    }

    @Test
    void theLineForGnuParallelsHabitsRunsATaskPerItem() {
        String items = "printf '%s\\n' x 'y, z' | ";
        String piped = box.shell(items + "stoker run -c 'echo {} >> piped'").err();
        String listed =
                box.shell("stoker run --dry-run -- touch {} ::: x 'y, z'").err();

        box.shell("rm piped; " + items + after("pipe them into: ", piped)).succeeds();
        assertThat(box.lines("piped")).containsExactly("x", "y, z");
        assertThat(box.shell(after("write: ", listed)).lines()).containsExactly("touch x", "touch 'y, z'");
    }

    @Test
    void theOverrideGivesEachHydraTaskItsOwnFolder() {
        assumeTrue(PYTHON != null, "STOKER_TEST_PYTHON names no Python with Hydra");
        box.write("app.py", """
                import hydra
                from hydra.core.hydra_config import HydraConfig

                @hydra.main(version_base=None, config_path=None)
                def go(cfg):
                    with open(HydraConfig.get().runtime.output_dir + "/score", "w") as score:
                        print(cfg.n, file=score)

                go()
                """);
        String sweep = " --ids A,B,C -p n=1..3 -- " + PYTHON + " app.py '+n={n}' ";

        String override =
                after("add ", box.shell("stoker run --dry-run" + sweep).err());

        assertThat(box.shell("stoker run" + sweep + override).succeeds().err()).doesNotContain("Hydra");
        assertThat(box.shell("cat outputs/*/score").lines()).containsExactlyInAnyOrder("1", "2", "3");
    }

    private static String after(String words, String message) {
        assertThat(message).contains(words);
        return message.substring(message.indexOf(words) + words.length())
                .lines()
                .findFirst()
                .orElseThrow();
    }
}
