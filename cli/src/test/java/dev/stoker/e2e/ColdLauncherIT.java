package dev.stoker.e2e;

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
