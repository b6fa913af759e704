package dev.stoker.service.dropin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.pool.provider.SbatchOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SlurmmyOptionsTest {
    @Test
    void optionsAndTemplateAreReadAsPythonReadsThem(@TempDir Path folder) throws IOException {
        Path template = Files.writeString(folder.resolve("job.sbatch"), "#!/bin/bash\necho ${{HOME}}\n{cmd}");

        SbatchOptions read = (SbatchOptions)
                SlurmmyOptions.of("-J my\\ job --comment=\"it's \\\"a\\\" \\d\" -C 'a\\|b'", template.toString());

        assertThat(read.words()).containsExactly("-J", "my job", "--comment=it's \"a\" \\d", "-C", "a\\|b");
        assertThat(read.template()).contains("echo ${HOME}\n{cmd}");
    }
}
