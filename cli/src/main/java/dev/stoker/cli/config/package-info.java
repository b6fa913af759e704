/** Defaults and profiles from {@code stoker.toml}, which become flags of the verb in use. */
package dev.stoker.cli.config;
