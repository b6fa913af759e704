package dev.stoker.call;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Java serialization, between a caller and its own tasks only. */
final class Serial {
    private Serial() {}

    /** Shows each object to {@code witness}, a lambda in its serialized form. */
    static byte[] write(@Nullable Object value, Consumer<Object> witness) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object object) {
                witness.accept(object);
                return object;
            }

            @Override
            protected void annotateClass(Class<?> type) {
                witness.accept(type);
            }
        }) {
            out.writeObject(value);
        }
        return bytes.toByteArray();
    }

    static @Nullable Object read(byte[] bytes, List<ClassLoader> loaders) throws IOException, ClassNotFoundException {
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes)) {
            @Override
            protected Class<?> resolveClass(ObjectStreamClass type) throws IOException, ClassNotFoundException {
                for (ClassLoader loader : loaders) {
                    try {
                        return Class.forName(type.getName(), false, loader);
                    } catch (ClassNotFoundException elsewhere) {
                        // The next loader may have it.
                    }
                }
                return super.resolveClass(type);
            }
        }) {
            return in.readObject();
        }
    }
}
