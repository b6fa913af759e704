package dev.stoker.e2e.launch;

class ColdLauncherIT extends LauncherContract {
    @Override
    String flags() {
        return "";
    }

    @Override
    int importsFor(int tasks) {
        return tasks;
    }
}
