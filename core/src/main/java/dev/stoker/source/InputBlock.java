package dev.stoker.source;

import dev.stoker.model.Inputs;
import dev.stoker.model.Text;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Consecutive lines or rows of a job, stored together so that a million of them are a few thousand writes. */
public record InputBlock(Inputs.Kind kind, int first, List<String> records) {
    public static InputBlock decode(Inputs.Kind kind, int first, byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        List<String> records = new ArrayList<>();
        while (in.hasRemaining()) {
            int length = in.getInt();
            records.add(Text.decode(bytes, in.position(), length));
            in.position(in.position() + length);
        }
        return new InputBlock(kind, first, records);
    }

    /** Each record is its length in four bytes, then its bytes. */
    public byte[] encode() {
        List<byte[]> encoded = records.stream().map(Text::encode).toList();
        ByteBuffer out = ByteBuffer.allocate(
                encoded.stream().mapToInt(bytes -> Integer.BYTES + bytes.length).sum());
        encoded.forEach(bytes -> out.putInt(bytes.length).put(bytes));
        return out.array();
    }

    /** Reads records through a lookup of the block that holds them, and remembers the last block of each kind. */
    public static Inputs reader(BiFunction<Inputs.Kind, Integer, InputBlock> lookup) {
        Map<Inputs.Kind, InputBlock> recent = new EnumMap<>(Inputs.Kind.class);
        return (kind, position) -> {
            InputBlock block = recent.get(kind);
            if (block == null || position < block.first || position >= block.first + block.records.size()) {
                block = lookup.apply(kind, position);
                recent.put(kind, block);
            }
            return block.records.get(position - block.first);
        };
    }
}
