module example {
    requires dev.stoker.core;
}
