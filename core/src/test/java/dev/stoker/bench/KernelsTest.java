package dev.stoker.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The PTX is read by NVIDIA's assembler, and run by {@link Warp}. */
class KernelsTest {
    private static final List<Integer> ARCHITECTURES = List.of(50, 61, 70, 75, 80, 86, 89, 90, 100, 120);

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void aKernelStoresWhatTheCheckExpectsAfterAsManyOperationsAsAreClaimed(Arithmetic kind) {
        int operands = 512;
        int results = 4096;
        int firstThread = Kernels.THREADS + 2 * Arithmetic.LANES;
        Warp warp = new Warp(1 << 16);
        warp.memory.put(operands, kind.operands());

        warp.run(kind.ptx(), 1, 2, results, operands, 3);

        float[] stored = new float[Arithmetic.LANES * Arithmetic.SUMS];
        warp.memory
                .position(results + firstThread * Arithmetic.SUMS * Float.BYTES)
                .asFloatBuffer()
                .get(stored);
        assertThat(stored).isEqualTo(kind.results(3));
        assertThat(warp.operations).isEqualTo(Arithmetic.LANES * kind.operationsPerThread(3));
    }

    @ParameterizedTest
    @EnumSource
    void everySumMovesInEveryRoundAndStaysExact(Arithmetic kind) {
        float[] full = kind.results(Trials.ROUNDS);
        float[] fewer = kind.results(Trials.ROUNDS - 1);
        for (int i = 0; i < full.length; i++) {
            // Tensor cores truncate where FP32 rounds, so a bit is left to spare.
            assertThat(full[i]).isNotEqualTo(fewer[i]).isBetween(-0x1p23f, 0x1p23f);
        }
    }

    @Test
    void aWarpCopiesItsOwnBytesAndNoOthers() {
        int half = 1 << 13;
        byte[] source = new byte[half];
        new SplittableRandom(1).nextBytes(source);
        Warp warp = new Warp(2 * half);
        warp.memory.put(0, source);

        warp.run(Kernels.COPY, 1, 2, half, 0);

        int first = (Kernels.THREADS + 2 * Arithmetic.LANES) * Kernels.COPIED_BYTES;
        byte[] right = new byte[half];
        System.arraycopy(source, first, right, first, Arithmetic.LANES * Kernels.COPIED_BYTES);
        assertThat(Arrays.copyOfRange(warp.memory.array(), half, 2 * half)).isEqualTo(right);
    }

    /** The assembler of CUDA 13 begins at sm_75; that of 12.9 knows them all. */
    @Test
    void everyArchitectureAssemblesTheKernelsThatItWouldBeGiven() throws IOException {
        String ptxas = program("ptxas").toString();
        String known = run(ptxas, "--help").text();
        List<Integer> architectures = ARCHITECTURES.stream()
                .filter(number -> known.contains("'sm_" + number + "'"))
                .toList();
        assertThat(architectures).contains(75, 80, 90);
        for (int architecture : architectures) {
            List<String> modules = new ArrayList<>(List.of(Kernels.COPY, Arithmetic.FMA.ptx()));
            Arithmetic.tensor(architecture).ifPresent(kind -> modules.add(kind.ptx()));
            assertThat(modules).hasSize(architecture < 75 ? 2 : 3);
            for (String module : modules) {
                Path file = Files.writeString(folder.resolve("kernel.ptx"), module);
                Captured result = run(
                        ptxas,
                        "-v",
                        "--warning-as-error",
                        "-arch=sm_" + architecture,
                        "-o",
                        file + ".cubin",
                        file.toString());
                assertThat(result.code())
                        .as("sm_%d: %s", architecture, result.stderr())
                        .isZero();
                assertThat(result.stderr()).contains(" 0 bytes spill stores");
            }
        }
    }

    /** The end-to-end tests hold Stoker to the stand-in, and this holds the stand-in to the real interface. */
    @Test
    void theStandInDriverHasTheSignaturesAndConstantsOfCudasHeader() throws IOException {
        Path toolkit = program("ptxas").toRealPath().resolve("../..");
        Optional<Path> headers = Stream.of(
                        "targets/x86_64-linux/include", "targets/sbsa-linux/include", "/usr/local/cuda/include")
                .map(toolkit::resolve)
                .filter(include -> Files.exists(include.resolve("cuda.h")))
                .findFirst();
        assumeTrue(headers.isPresent(), "cuda.h is not installed beside ptxas");
        Captured result = run(
                program("gcc").toString(),
                "-fsyntax-only",
                "-Werror",
                "-DCHECK_HEADER",
                "-I" + headers.orElseThrow(),
                "../testing/cuda.c");
        assertThat(result.code()).as(result.stderr()).isZero();
    }

    private static Path program(String name) {
        Optional<Path> found = OsPaths.program(name, Self.environment(), Path.of("/"));
        assumeTrue(found.isPresent(), name + " is not installed");
        return found.orElseThrow();
    }

    private static Captured run(String... command) {
        return Captured.run(List.of(command), Self.environment(), Units.MINUTE);
    }
}
