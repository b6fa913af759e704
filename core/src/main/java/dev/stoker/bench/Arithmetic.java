package dev.stoker.bench;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The kernels that count operations, each with its operands and its right result. Operands are small whole numbers
 * and never zero: every sum is exact however a device rounds, and one step too few shows in it.
 */
enum Arithmetic {
    FMA("fma.rn.f32", "6.0", 50, 1),
    MMA_F16("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", "6.5", 75, 8),
    MMA_BF16("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", "7.0", 80, 16);

    static final int LANES = 32;

    /** Independent sums in each thread, which keep the pipeline full. */
    static final int SUMS = 16;

    /** How often a round adds to each sum, so that the loop itself costs next to nothing. */
    private static final int STEPS = 16;

    private static final int LANE_BYTES = 96;
    private static final int B_OFFSET = 16;
    private static final int SUMS_OFFSET = 32;

    private final String instruction;
    private final String version;
    private final int capability;

    /** How many products one step adds to a sum. */
    private final int depth;

    Arithmetic(String instruction, String version, int capability, int depth) {
        this.instruction = instruction;
        this.version = version;
        this.capability = capability;
        this.depth = depth;
    }

    static Optional<Arithmetic> tensor(int capability) {
        return Stream.of(MMA_BF16, MMA_F16)
                .filter(kind -> capability >= kind.capability)
                .findFirst();
    }

    String instruction() {
        return instruction;
    }

    String kernel() {
        return name().toLowerCase(Locale.ROOT) + "_rounds";
    }

    String ptx() {
        StringBuilder step = new StringBuilder();
        for (int sum = 0; sum < SUMS; sum += this == FMA ? 1 : 4) {
            String sums = this == FMA
                    ? "%c" + sum
                    : "{%c" + sum + ", %c" + (sum + 1) + ", %c" + (sum + 2) + ", %c" + (sum + 3) + "}";
            String factors = switch (this) {
                case FMA -> "%a0, %b0";
                case MMA_F16 -> "{%a0, %a1}, {%b0}";
                case MMA_BF16 -> "{%a0, %a1, %a2, %a3}, {%b0, %b1}";
            };
            step.append(instruction + " " + sums + ", " + factors + ", " + sums + ";\n");
        }
        return Kernels.arithmetic(version, capability, kernel(), step.toString().repeat(STEPS));
    }

    /** A product and its addition count as two. */
    long operationsPerThread(int rounds) {
        return 2L * depth * SUMS * STEPS * rounds;
    }

    /** The matrices are spread over the lanes as the PTX manual's "matrix fragments" say. */
    byte[] operands() {
        ByteBuffer bytes = ByteBuffer.allocate(LANES * LANE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int lane = 0; lane < LANES; lane++) {
            int at = lane * LANE_BYTES;
            if (this == FMA) {
                bytes.putFloat(at, left(lane, 0)).putFloat(at + B_OFFSET, right(0, lane));
            } else {
                int group = lane / 4;
                int pair = lane % 4 * 2;
                for (int i = 0; i < depth / 2; i++) {
                    bytes.putShort(at + 2 * i, half(left(group + i / 2 % 2 * 8, pair + i % 2 + i / 4 * 8)));
                }
                for (int i = 0; i < depth / 4; i++) {
                    bytes.putShort(at + B_OFFSET + 2 * i, half(right(pair + i % 2 + i / 2 * 8, group)));
                }
            }
            for (int sum = 0; sum < SUMS; sum++) {
                bytes.putFloat(at + SUMS_OFFSET + sum * Float.BYTES, initial(lane, sum));
            }
        }
        return bytes.array();
    }

    /** What every warp must store. */
    float[] results(int rounds) {
        float[] sums = new float[LANES * SUMS];
        for (int lane = 0; lane < LANES; lane++) {
            for (int sum = 0; sum < SUMS; sum++) {
                int row = this == FMA ? lane : lane / 4 + sum / 2 % 2 * 8;
                int column = this == FMA ? lane : lane % 4 * 2 + sum % 2;
                int step = IntStream.range(0, depth)
                        .map(k -> left(row, k) * right(k, column))
                        .sum();
                sums[lane * SUMS + sum] = (float) (initial(lane, sum) + step * STEPS * rounds);
            }
        }
        return sums;
    }

    private short half(int value) {
        return this == MMA_BF16
                ? (short) (Float.floatToIntBits((float) value) >> 16)
                : Float.floatToFloat16((float) value);
    }

    private static int left(int row, int k) {
        return 1 + (3 * row + k * (row + k)) % 7;
    }

    private static int right(int k, int column) {
        return (1 + (2 * column + k * k + k * column) % 5) * (column % 2 == 0 ? 1 : -1);
    }

    private static int initial(int lane, int sum) {
        return 1 + lane * SUMS + sum;
    }
}
