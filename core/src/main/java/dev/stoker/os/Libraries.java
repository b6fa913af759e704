package dev.stoker.os;

import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;

/** Shared libraries that a machine may or may not have. */
public final class Libraries {
    private Libraries() {}

    /** A library of NVIDIA's driver, which WSL keeps in a folder of its own. */
    public static Optional<SymbolLookup> ofDriver(String name) {
        return load(name).or(() -> load("/usr/lib/wsl/lib/" + name));
    }

    @SuppressWarnings("restricted")
    public static Optional<SymbolLookup> load(String name) {
        try {
            return Optional.of(SymbolLookup.libraryLookup(name, Arena.global()));
        } catch (IllegalArgumentException missing) {
            return Optional.empty();
        }
    }
}
