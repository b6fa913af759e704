package dev.stoker.pool.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stoker.json.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProvidersTest {
    /** Pools and agents of other versions read these notes. They are as the first release wrote them. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'kind':'slurm','options':['-t','10'],'template':'#!/bin/bash\\n{cmd}\\n'}",
                "{'kind':'sge','options':['-l','gpu=1']}",
                "{'kind':'pbs','options':[]}",
                "{'kind':'lsf','options':['-W','10']}",
                "{'kind':'ray','address':'http://head:8265'}",
                "{'kind':'ray','address':'http://head:8265','cpus':8}",
                "{'kind':'ssh','hosts':['a','b'],'options':['-J','gate']}",
                "{'kind':'ec2','template':'gpu:2','spot':true,'user':'ubuntu','options':['--profile','lab']}",
                "{'kind':'ec2','template':'gpu','spot':false,'user':'','options':[]}",
                "{'kind':'script','start':'a','list':'b','stop':'c','directory':'/d'}"
            })
    void aStoredConfigurationIsWrittenBackWithTheSameFields(String text) {
        Json stored = Json.parse(text.replace('\'', '"'));

        Json written = Json.parse(Providers.json(Providers.read(stored)).toString());

        assertThat(written.keys()).containsExactlyInAnyOrderElementsOf(stored.keys());
        stored.keys().forEach(key -> assertThat(written.get(key)).isEqualTo(stored.get(key)));
    }

    @Test
    void anUnknownKindAsksForANewerStoker() {
        assertThatThrownBy(() -> Providers.read(new Json().put("kind", "future")))
                .hasMessage("a pool of the kind future needs a newer Stoker");
    }
}
