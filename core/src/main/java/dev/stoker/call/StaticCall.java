package dev.stoker.call;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A lambda that captures only plain values, as the method behind it. Calling that spares a new JVM the making of a lambda. */
public final class StaticCall {
    private static final byte TAG = 'M';

    private StaticCall() {}

    /** Nothing for any other function. */
    public static Optional<byte[]> write(Serializable function) throws IOException {
        if (!function.getClass().isHidden() || function.getClass().getModule().isNamed()) {
            return Optional.empty();
        }
        List<Object> objects = new ArrayList<>();
        Serial.write(function, objects::add);
        if (!(objects.getFirst() instanceof SerializedLambda lambda)
                || lambda.getImplMethodKind() != MethodHandleInfo.REF_invokeStatic
                || !lambda.getImplClass().equals(lambda.getCapturingClass())) {
            return Optional.empty();
        }
        String signature = lambda.getImplMethodSignature();
        List<@Nullable Object> parts = new ArrayList<>(List.of(
                lambda.getImplClass().replace('/', '.'),
                lambda.getImplMethodName(),
                signature.substring(1, signature.indexOf(')'))));
        for (int i = 0; i < lambda.getCapturedArgCount(); i++) {
            parts.add(lambda.getCapturedArg(i));
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.write(TAG);
        for (Object part : parts) {
            byte[] plain = Wire.plain(part);
            if (plain == null) {
                return Optional.empty();
            }
            bytes.writeBytes(plain);
        }
        return Optional.of(bytes.toByteArray());
    }

    static boolean isOne(byte[] body) {
        return body[0] == TAG;
    }

    static @Nullable Object run(byte[] body, @Nullable Object item) throws Throwable {
        ByteBuffer in = ByteBuffer.wrap(body).position(1);
        Method method = find(
                String.valueOf(Wire.readPlain(in)),
                String.valueOf(Wire.readPlain(in)),
                String.valueOf(Wire.readPlain(in)));
        @Nullable Object[] arguments = new Object[method.getParameterCount()];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = in.hasRemaining() ? Wire.readPlain(in) : item;
        }
        try {
            method.setAccessible(true);
            return method.invoke(null, arguments);
        } catch (InvocationTargetException e) {
            throw Objects.requireNonNull(e.getCause());
        }
    }

    private static Method find(String owner, String name, String parameters) throws ReflectiveOperationException {
        for (Method method : Class.forName(owner).getDeclaredMethods()) {
            if (method.getName().equals(name)) {
                StringBuilder found = new StringBuilder();
                for (Class<?> parameter : method.getParameterTypes()) {
                    found.append(parameter.descriptorString());
                }
                if (parameters.contentEquals(found)) {
                    return method;
                }
            }
        }
        throw new NoSuchMethodException(owner + " has changed since the function was submitted, and lacks " + name);
    }
}
