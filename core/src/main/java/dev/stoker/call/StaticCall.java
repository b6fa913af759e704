package dev.stoker.call;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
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

        List<@Nullable Object> parts = new ArrayList<>(List.of(
                lambda.getImplClass().replace('/', '.'), lambda.getImplMethodName(), lambda.getImplMethodSignature()));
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
        MethodHandle method = find(
                String.valueOf(Wire.readPlain(in)),
                String.valueOf(Wire.readPlain(in)),
                String.valueOf(Wire.readPlain(in)));
        @Nullable Object[] arguments = new Object[method.type().parameterCount()];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = in.hasRemaining() ? Wire.readPlain(in) : item;
        }
        // The JDK ships the code for the first two kinds of call, and has to generate it for others.
        return switch (arguments.length) {
            case 0 -> (Object) method.invokeExact();
            case 1 -> (Object) method.invokeExact(arguments[0]);
            default -> method.invokeWithArguments(arguments);
        };
    }

    /** Takes and returns objects. Reflection would load the classes that all the owner's other methods name. */
    private static MethodHandle find(String ownerName, String name, String descriptor)
            throws ReflectiveOperationException {
        Class<?> owner = Class.forName(ownerName);
        MethodType type = MethodType.fromMethodDescriptorString(descriptor, owner.getClassLoader());
        StaticCall.class.getModule().addReads(owner.getModule());
        try {
            return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                    .findStatic(owner, name, type)
                    .asFixedArity()
                    .asType(type.generic());
        } catch (NoSuchMethodException e) {
            throw new NoSuchMethodException(
                    ownerName + " has changed since the function was submitted, and lacks " + name);
        }
    }
}
