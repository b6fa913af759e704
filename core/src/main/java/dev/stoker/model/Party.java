package dev.stoker.model;

/** Who holds or waits for devices, and for what. */
public record Party(String user, String purpose, boolean urgent) {}
