package dev.stoker.cli;

import dev.stoker.cli.handover.Listener;
import dev.stoker.service.daemon.BackgroundAgent;

/** The main class of an agent that the command line starts, which also answers {@code submit} and {@code status}. */
public final class BackgroundAgentMain {
    private BackgroundAgentMain() {}

    public static void main(String[] arguments) {
        install();
        BackgroundAgent.main(arguments);
    }

    static void install() {
        BackgroundAgent.extend(BackgroundAgentMain.class, agent -> Listener.open(agent, Main::executeInAgent));
    }
}
