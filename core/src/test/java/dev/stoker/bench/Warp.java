package dev.stoker.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs PTX for one warp, as the PTX manual describes each instruction. It knows only those that Stoker's kernels use,
 * and fails on any other, on a register that was never written, and on an address that is not aligned.
 */
final class Warp {
    private static final int LANES = 32;
    private static final Pattern OPERAND = Pattern.compile("\\{[^}]*}|\\[[^]]*]|[^,\\s]+");

    final ByteBuffer memory;
    long operations;

    private final Map<String, long[]> registers = new HashMap<>();
    private final Map<String, Long> parameters = new HashMap<>();

    Warp(int bytes) {
        memory = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Runs warp number {@code warp} of a block. */
    void run(String ptx, int block, int warp, long... arguments) {
        Matcher parameter = Pattern.compile("\\.param \\.u64 (\\w+)").matcher(ptx);
        for (int i = 0; parameter.find(); i++) {
            parameters.put("[" + parameter.group(1) + "]", arguments[i]);
        }
        for (int lane = 0; lane < LANES; lane++) {
            set("%ctaid.x", lane, block);
            set("%ntid.x", lane, Kernels.THREADS);
            set("%tid.x", lane, (long) warp * LANES + lane);
        }
        List<String> lines = ptx.lines()
                .dropWhile(line -> !line.equals("{"))
                .skip(1)
                .filter(line -> !line.startsWith(".reg"))
                .toList();
        for (int at = 0; !lines.get(at).equals("ret;"); at++) {
            List<String> words = OPERAND.matcher(lines.get(at).replace(";", ""))
                    .results()
                    .map(found -> found.group())
                    .toList();
            if (words.getFirst().startsWith("@")) {
                assertThat(words.get(1)).isEqualTo("bra.uni");
                at = get(words.getFirst().substring(1), 0) == 0 ? at : lines.indexOf(words.get(2) + ":");
            } else if (words.getFirst().startsWith("mma.")) {
                multiply(words);
            } else if (!words.getFirst().endsWith(":")) {
                IntStream.range(0, LANES).forEach(lane -> execute(words, lane));
            }
        }
    }

    private void execute(List<String> words, int lane) {
        String opcode = words.getFirst();
        if (opcode.matches("(ld|st)\\.global\\.v[24]\\.[buf]32")) {
            boolean loads = opcode.startsWith("ld");
            String[] vector = names(words.get(loads ? 1 : 2));
            int address = (int) Stream.of(names(words.get(loads ? 2 : 1)))
                    .mapToLong(term -> get(term, lane))
                    .sum();
            assertThat(address % (4 * vector.length)).as("alignment").isZero();
            for (int i = 0; i < vector.length; i++) {
                if (loads) {
                    set(vector[i], lane, Integer.toUnsignedLong(memory.getInt(address + 4 * i)));
                } else {
                    memory.putInt(address + 4 * i, (int) get(vector[i], lane));
                }
            }
            return;
        }
        long[] in = words.stream().skip(2).mapToLong(word -> get(word, lane)).toArray();
        operations += opcode.equals("fma.rn.f32") ? 2 : 0;
        set(
                words.get(1),
                lane,
                switch (opcode) {
                    case "mov.u32", "ld.param.u64", "cvta.to.global.u64", "cvt.u32.u64" -> in[0];
                    case "mad.lo.u32" -> in[0] * in[1] + in[2];
                    case "mul.wide.u32" -> in[0] * in[1];
                    case "add.u64" -> in[0] + in[1];
                    case "sub.u32" -> in[0] - in[1];
                    case "and.b32" -> in[0] & in[1];
                    case "setp.ne.u32" -> in[0] == in[1] ? 0 : 1;
                    case "fma.rn.f32" -> Float.floatToIntBits(Math.fma(real(in[0]), real(in[1]), real(in[2])));
                    default -> throw new AssertionError("unknown instruction " + opcode);
                });
    }

    /** D = A × B + C, with A of 16 × k and B of k × 8 gathered from the lanes' fragments. */
    private void multiply(List<String> words) {
        boolean deep = words.getFirst().equals("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32");
        assertThat(deep || words.getFirst().equals("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32"))
                .isTrue();
        int depth = deep ? 16 : 8;
        float[][] a = new float[16][depth];
        float[][] b = new float[depth][8];
        for (int lane = 0; lane < LANES; lane++) {
            int group = lane >> 2;
            int member = lane % 4;
            for (int i = 0; i < depth / 2; i++) {
                boolean upper = i < 2 || (i >= 4 && i < 6);
                a[upper ? group : group + 8][member * 2 + (i & 1) + (i < 4 ? 0 : 8)] =
                        element(words.get(2), lane, i, deep);
            }
            for (int i = 0; i < depth / 4; i++) {
                b[member * 2 + (i & 1) + (i < 2 ? 0 : 8)][group] = element(words.get(3), lane, i, deep);
            }
        }
        for (int lane = 0; lane < LANES; lane++) {
            for (int i = 0; i < 4; i++) {
                float sum = real(get(names(words.get(4))[i], lane));
                for (int k = 0; k < depth; k++) {
                    sum += a[(lane >> 2) + (i < 2 ? 0 : 8)][k] * b[k][lane % 4 * 2 + (i & 1)];
                    operations += 2;
                }
                set(names(words.get(1))[i], lane, Float.floatToIntBits(sum));
            }
        }
    }

    private float element(String vector, int lane, int i, boolean brain) {
        short bits = (short) (get(names(vector)[i / 2], lane) >> (16 * (i % 2)));
        return brain ? Float.intBitsToFloat(bits << 16) : Float.float16ToFloat(bits);
    }

    private long get(String operand, int lane) {
        if (operand.startsWith("%")) {
            return Objects.requireNonNull(registers.get(operand), operand)[lane];
        }
        return parameters.containsKey(operand) ? parameters.getOrDefault(operand, 0L) : Long.parseLong(operand);
    }

    private void set(String register, int lane, long value) {
        registers.computeIfAbsent(register, _ -> new long[LANES])[lane] = value;
    }

    private static String[] names(String bracketed) {
        return bracketed.substring(1, bracketed.length() - 1).split(", |\\+", -1);
    }

    private static float real(long bits) {
        return Float.intBitsToFloat((int) bits);
    }
}
