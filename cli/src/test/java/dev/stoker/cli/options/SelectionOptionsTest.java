package dev.stoker.cli.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.model.TaskState;
import java.util.Set;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class SelectionOptionsTest {
    @Test
    void aListOfEmptyStatesDoesNotChooseEveryTask() {
        assertThat(states("failed,lost")).containsOnly(TaskState.FAILED, TaskState.LOST);
        assertThatThrownBy(() -> states(",")).hasMessageContaining("is not a state");
    }

    private static Set<TaskState> states(String typed) {
        return CommandLine.populateCommand(new SelectionOptions(), "1", "--state", typed)
                .states();
    }
}
