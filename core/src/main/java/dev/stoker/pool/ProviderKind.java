package dev.stoker.pool;

import dev.stoker.json.Json;
import java.util.List;
import java.util.function.Function;

/**
 * A kind of pool, and the two ways to get its configuration: from the user's flags, and from what was stored.
 *
 * @param name the word for it on the command line and in stored notes
 * @param noun what one of its allocations is called, before the id
 */
public record ProviderKind(
        String name,
        String noun,
        List<ProviderOption> options,
        Function<ProviderOption.Given, ProviderConfig> fromFlags,
        Function<Json, ProviderConfig> fromJson) {}
