package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.pool.ProviderConfig;
import dev.stoker.pool.ProviderOption;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchOptionsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "sge | -l gpu=2,h_rt=4:00:00 | 2 | 14400",
                "sge | -l h_rt=90 -l gpu_card=1 -l s_rt=:1: | 1 | 60",
                "sge | -l h_rt=1:0:0 -l h_rt=1:2:0:0,gpu_mem=8 | -1 | 93600",
                "sge | -pe smp 4 -l gpu=1,h_rt=INFINITY | -1 | -1",
                "pbs | -l select=1:ncpus=8:ngpus=4:mem=9gb -l walltime=30:00 | 4 | 1800",
                "pbs | -lselect=ngpus=2,walltime=48:00:00 | 2 | 172800",
                "pbs | -l ncpus=4,ngpus=3 | 3 | -1",
                "pbs | -l select=2:ngpus=1 | -1 | -1",
                "pbs | -l select=1:ncpus=1+1:ngpus=1 | -1 | -1",
                "lsf | -gpu num=2:j_exclusive=yes -W 4:30 | 2 | 16200",
                "lsf | -gpu mode=shared:num=1/host -W 90/hostA | 1 | 5400",
                "lsf | -n 4 -gpu num=1/task | -1 | -1"
            })
    void gpusAndTimeAreReadWhereTheOptionsTellForSure(String kind, String options, int gpus, long seconds) {
        ProviderConfig config = read(kind, options);
        assertThat(config.gpus().orElse(-1)).isEqualTo(gpus);
        assertThat(config.timeLimit().orElse(-Units.SECOND)).isEqualTo(seconds * Units.SECOND);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "sge | -t 1-9 | leave -t out of --qsub",
                "pbs | -q gpu -N mine | leave -N out of --qsub",
                "lsf | -Is | leave -Is out of --bsub",
                "pbs | job.sh | takes options",
                "lsf | -R 'span | a quote is not closed"
            })
    void optionsThatWouldBreakThePoolAreRefused(String kind, String options, String cause) {
        assertThatThrownBy(() -> read(kind, options))
                .isInstanceOf(UsageException.class)
                .hasMessageContaining(cause);
    }

    private static ProviderConfig read(String kind, String options) {
        return Providers.named(kind)
                .orElseThrow()
                .fromFlags()
                .apply(new ProviderOption.Given(Map.of("--qsub", options, "--bsub", options)));
    }
}
