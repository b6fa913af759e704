package dev.stoker.cli.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.cli.gpu.ExecVerb;
import dev.stoker.cli.job.RunVerb;
import dev.stoker.model.UsageException;
import dev.stoker.os.Handover;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class ConfigTest {
    @TempDir
    Path home;

    private Path project;

    @BeforeEach
    void makeProject() throws IOException {
        Files.createDirectories(home.resolve("project/.git"));
        Files.createDirectories(home.resolve("project/deep"));
        project = home.resolve("project/stoker.toml");
    }

    /** A semicolon stands for a line end. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    retries = 2; fast = true; gpus_per_task = 0.25    |                  | --retries=2 --fast=true --gpus-per-task=0.25
    retries = 2; fast = true; jobs = 3                | --retries 0 -j 1 | --fast=true
    fast = true; timeout = '1h'; warm = true          | --no-fast --no-timeout --warm=false |
    gpus = [0, 1]; success-codes = [0, 3]             |                  | --gpus=0 --gpus=1 --success-codes=0,3
    metric = ['a=(x{1,2})', 'b']                      |                  | --metric=a=(x{1,2}) --metric=b
    gpus = '0'; gpu-model = 'H100'; cpus = 1          | --ids A          | --cpus=1
    ids = 'A'                                         | --gpus 0         |
    vram = 'auto'                                     | -g 0             |
    vram = 'auto'                                     | -g 0.5           | --vram=auto
    gpus-per-task = 0                                 | --vram 1G        |
    minimize = 'loss'                                 | --maximize acc   |
    snapshot = true; lease = '5s'                     | --shared d       | --lease=5s
    pool = 'slurm'; sbatch = '-p a'; linger = '1m'    | --after 3        |
    sbatch = ['-J', 'a b']; hosts = ['h']             | --pool slurm     | --sbatch=-J 'a b'
    sbatch = '-p a'; pool = 'slurm'                   | --sbatch --no-pool | --pool=slurm
    seed = 1; prune-after = 2; lease = '5s'           |                  |
    seed = 1                                          | --shuffle        | --seed=1
    param = ['a=1,2', 'b=3']                          | -p b=4           | --param=a=1,2
    param = 'a=1,2'                                   | --no-param       |
    jobs = 1; fast = true; [profile.a]; fast = false  | --profile a      | --jobs=1
    [profile.a]; jobs = 1; ids = 'A'; [profile.b]; jobs = 2; gpus = 0 | --profile a,b | --jobs=2 --gpus=0
    param = 'a=1,2'; shuffle = true; jobs = 1         | --after-each 3   | --jobs=1
    image = 'lab/torch:2'; mount = '/data:ro'         |                  | --image=lab/torch:2 --mount=/data:ro
    image = 'lab/torch:2'; mount = '/data:ro'         | --no-image       |
    nonsense                                          | --no-config      |
    """)
    void theFileAddsWhatTheCommandLineLeavesOpen(String file, String typed, String added) throws IOException {
        write(project, file.replace("; ", "\n"));
        assertThat(String.join(" ", read(new RunVerb(), typed).flags())).isEqualTo(added == null ? "" : added);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
    jobs = 1; retrys = 2              | line 2: there is no key retrys; the nearest is retries
    [profile.unused]; ; Timeout = '1' | line 3: there is no key Timeout; the nearest is timeout
    g = 2                             | the nearest is gpus-per-task
    [profiles.a]; jobs = 1            | line 1: there is no table profiles; defaults go at the top
    [profile]; jobs = 1               | line 2: a profile needs a name
    jobs = 1; timeout = 2h            | Text goes in straight quotes
    timeout = 02:00:00                | write timeout = "TIME"
    name = 1.10                       | write name = "NAME"
    ; mem = 'much'                    | line 2: --mem
    param = 'lr'                      | line 1: -p
    jobs\u00A0= 1                     | no-break space
    fast = 'yes'                      | fast is true or false
    setup = ['a', 'b']                | setup takes one value
    fail-fast = true; fail_fast = true | line 2: fail-fast is set twice
    jobs = 1; jobs = 2                | line 2: jobs previously defined
    queue = 'postgresql://db/lab'     | set STOKER_QUEUE
    name = "a\\u0000"                 | NUL
    """)
    void aMistakeIsNamedWithItsLine(String file, String complaint) throws IOException {
        write(project, file.replace("; ", "\n"));
        assertRefused("", project + ", line ").hasMessageContaining(complaint);
    }

    @Test
    void theProjectGoesBeforeTheUserAndProfilesBeforeBoth() throws IOException {
        write(home.resolve("stoker.toml"), "above = 'the work tree'");
        write(project, "jobs = 1\ncpus = 1\nparams = 'points.csv'\n[profile.a]\nretries = 1");
        Path own = write(
                home.resolve(".config/stoker/stoker.toml"),
                "jobs = 2\nurgent = true\n[profile.a]\nretries = 2\ncpus = 2");
        Config config = read(new RunVerb(), "--profile a");
        assertThat(config.flags())
                .containsExactly(
                        "--urgent=true",
                        "--jobs=1",
                        "--params=" + project.resolveSibling("points.csv"),
                        "--cpus=2",
                        "--retries=1");
        assertThat(config.notes())
                .containsExactly(
                        "from profile a of " + project + ": retries",
                        "from profile a of " + own + ": cpus",
                        "from " + project + ": jobs, params",
                        "from " + own + ": urgent");
        assertThat(read(new ExecVerb(), "").flags()).containsExactly("--urgent=true", "--cpus=1");
        assertRefused("--profile b", "there is no profile b in ").hasMessageEndingWith("choose from a");
        assertRefused("--fast --no-fast", "give --fast or --no-fast");
        Files.delete(project);
        assertThat(read(new RunVerb(), "").flags()).containsExactly("--jobs=2", "--urgent=true");
    }

    @Test
    void anImageAndItsMountsAreFoundFromAnyFolderOfTheProject() throws IOException {
        write(project, "image = 'env.sif'\nmount = ['data:/data:ro']");

        assertThat(read(new RunVerb(), "").flags())
                .containsExactly(
                        "--image=" + project.resolveSibling("env.sif"),
                        "--mount=" + project.resolveSibling("data") + ":/data:ro");
    }

    @Test
    void aFileReadsTheSameHoweverItWasSaved() throws IOException {
        write(project, "");
        for (var encoding : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE)) {
            Files.writeString(project, "\uFEFFname = 'é' \r\nsetup = '''\r\na\r\nb'''", encoding);
            assertThat(read(new RunVerb(), "").flags()).containsExactly("--name=é", "--setup=a\nb");
        }
        Files.writeString(project, "\nname = 'é'", StandardCharsets.ISO_8859_1);
        assertRefused("", project + ", line 2: this is not UTF-8");
    }

    @Test
    void parsingAgainWithTheFilesFlagsRepeatsNoValue() {
        CommandLine line = new CommandLine(new RunVerb());
        line.parseArgs("--sbatch", "-p a", "--gpus", "0");
        line.parseArgs("--pool=slurm", "--sbatch", "-p a", "--gpus", "0");
        assertThat(line.getCommandSpec().findOption("--sbatch").<String>getValue())
                .isEqualTo(" -p a");
        assertThat(line.getCommandSpec().findOption("--gpus").<String[]>getValue())
                .containsExactly("0");
    }

    @Test
    void aFileThatOthersCanWriteIsRefused() throws IOException {
        Files.setPosixFilePermissions(write(project, "jobs = 1"), PosixFilePermissions.fromString("rw-r--rw-"));
        assertRefused("", project + " is refused").hasMessageContaining("chmod go-w");
    }

    private AbstractThrowableAssert<?, ?> assertRefused(String typed, String start) {
        return assertThatThrownBy(() -> read(new RunVerb(), typed))
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith(start);
    }

    private Config read(Object verb, String typed) {
        List<String> words = typed == null || typed.isEmpty() ? List.of() : List.of(typed.split(" ", -1));
        CommandLine line = new CommandLine(verb);
        Config.allowTurningOff(line.getCommandSpec(), words);
        List<Config> result = new ArrayList<>();
        new Handover(Self.pid(), 0, () -> true)
                .run(
                        new Self.Caller(project.resolveSibling("deep").toString(), Map.of("HOME", home.toString()), 0),
                        () -> result.add(Config.of(
                                line.parseArgs(words.toArray(String[]::new)),
                                () -> new CommandLine(new RunVerb()).getCommandSpec(),
                                () -> _ -> true)));
        return result.getFirst();
    }

    private static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.setPosixFilePermissions(
                Files.writeString(file, text), PosixFilePermissions.fromString("rw-r--r--"));
    }
}
