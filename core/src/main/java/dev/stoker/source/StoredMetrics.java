package dev.stoker.source;

import dev.stoker.model.Curve;
import dev.stoker.model.StokerException;
import dev.stoker.model.TaskMetrics;
import dev.stoker.model.Text;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The stored form of a task's metrics and curves. It is binary, because a sort reads that of every task of a job. */
public final class StoredMetrics {
    private static final int VERSION = 1;
    private static final TaskMetrics DAMAGED =
            new TaskMetrics(Map.of(), TaskMetrics.Rungs.NONE, List.of("has stored metrics that are damaged"));

    private interface Writer {
        void write(DataOutputStream out) throws IOException;
    }

    private StoredMetrics() {}

    public static byte[] of(TaskMetrics metrics) {
        return written(out -> {
            out.writeShort(metrics.last().size());
            for (Map.Entry<String, Double> last : metrics.last().entrySet()) {
                write(out, last.getKey());
                out.writeDouble(last.getValue());
            }
            write(out, metrics.rungs().metric());
            out.writeLong(metrics.rungs().reports());
            out.writeShort(metrics.rungs().values().size());
            for (Map.Entry<Long, Double> rung : metrics.rungs().values().entrySet()) {
                out.writeLong(rung.getKey());
                out.writeDouble(rung.getValue());
            }
            out.writeShort(metrics.problems().size());
            for (String problem : metrics.problems()) {
                write(out, problem);
            }
        });
    }

    public static byte[] of(Map<String, Curve> curves) {
        return written(out -> {
            out.writeShort(curves.size());
            for (Map.Entry<String, Curve> curve : curves.entrySet()) {
                write(out, curve.getKey());
                out.writeLong(curve.getValue().reports());
                out.writeShort(curve.getValue().points().size());
                for (Curve.Point point : curve.getValue().points()) {
                    out.writeDouble(point.step());
                    out.writeDouble(point.value());
                }
            }
        });
    }

    public static TaskMetrics metrics(byte[] bytes) {
        return read(bytes, DAMAGED, in -> {
            int names = in.getChar();
            Map<String, Double> last = LinkedHashMap.newLinkedHashMap(names);
            for (int i = 0; i < names; i++) {
                last.put(text(in), in.getDouble());
            }
            String metric = text(in);
            long reports = in.getLong();
            int rungs = in.getChar();
            Map<Long, Double> values = LinkedHashMap.newLinkedHashMap(rungs);
            for (int i = 0; i < rungs; i++) {
                values.put(in.getLong(), in.getDouble());
            }
            List<String> problems = new ArrayList<>();
            for (int left = in.getChar(); left > 0; left--) {
                problems.add(text(in));
            }
            return new TaskMetrics(last, new TaskMetrics.Rungs(metric, reports, values), problems);
        });
    }

    public static Map<String, Curve> curves(byte[] bytes) {
        return read(bytes, Map.of(), in -> {
            Map<String, Curve> curves = new LinkedHashMap<>();
            for (int left = in.getChar(); left > 0; left--) {
                String name = text(in);
                long reports = in.getLong();
                List<Curve.Point> points = new ArrayList<>();
                for (int more = in.getChar(); more > 0; more--) {
                    points.add(new Curve.Point(in.getDouble(), in.getDouble()));
                }
                if (!points.isEmpty()) {
                    curves.put(name, new Curve(points, reports));
                }
            }
            return curves;
        });
    }

    private static byte[] written(Writer writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(VERSION);
            writer.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private static <T> T read(byte[] bytes, T ifDamaged, Function<ByteBuffer, T> reader) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            int version = in.get();
            if (version > VERSION) {
                throw new StokerException("the job's metrics have format " + version
                        + " from a newer Stoker, and this one reads format " + VERSION + "; upgrade Stoker");
            }
            return version == VERSION ? reader.apply(in) : ifDamaged;
        } catch (BufferUnderflowException e) {
            return ifDamaged;
        }
    }

    private static void write(DataOutputStream out, String text) throws IOException {
        byte[] bytes = Text.encode(text);
        out.writeShort(bytes.length);
        out.write(bytes);
    }

    private static String text(ByteBuffer in) {
        byte[] bytes = new byte[in.getChar()];
        in.get(bytes);
        return Text.decode(bytes);
    }
}
