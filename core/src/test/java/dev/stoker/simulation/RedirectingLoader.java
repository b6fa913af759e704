package dev.stoker.simulation;

import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.stream.Stream;

/** Loads a second copy of Stoker's classes, in which the calls that {@link Replaces} names go to their stand-ins. */
final class RedirectingLoader extends ClassLoader {
    /** Its order changes from run to run where objects hash by identity, and a seed must not depend on that. */
    private static final ClassDesc HASH_SET = ClassDesc.of(HashSet.class.getName());

    private static final ClassDesc ORDERED_SET = ClassDesc.of(LinkedHashSet.class.getName());

    private final Map<String, DirectMethodHandleDesc> standIns = new HashMap<>();
    private final ClassFile format;

    RedirectingLoader(Class<?>... holders) throws ClassNotFoundException {
        super(RedirectingLoader.class.getClassLoader());
        format = ClassFile.of(
                ClassFile.ClassHierarchyResolverOption.of(ClassHierarchyResolver.ofClassLoading(getParent())));
        for (Class<?> holder : holders) {
            for (Method method : holder.getMethods()) {
                if (method.isAnnotationPresent(Replaces.class)) {
                    register(method);
                }
            }
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("dev.stoker.")) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] bytes = in.readAllBytes();
            // The simulation's own classes are left alone, which is how a stand-in reaches the original.
            if (!name.startsWith(getClass().getPackageName())) {
                bytes = format.transformClass(
                        format.parse(bytes), ClassTransform.transformingMethodBodies(this::redirect));
            }
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    private void register(Method standIn) throws ClassNotFoundException {
        Class<?> owner = Class.forName(standIn.getAnnotation(Replaces.class).value(), false, getParent());
        if (Stream.of(owner.getMethods(), owner.getDeclaredMethods())
                .flatMap(Stream::of)
                .noneMatch(method -> method.getName().equals(standIn.getName())
                        && method.getParameterCount() + (Modifier.isStatic(method.getModifiers()) ? 0 : 1)
                                == standIn.getParameterCount())) {
            throw new IllegalStateException(standIn + " replaces nothing in " + owner + "; bring it up to date");
        }
        MethodTypeDesc type = MethodType.methodType(standIn.getReturnType(), standIn.getParameterTypes())
                .describeConstable()
                .orElseThrow();
        standIns.put(
                key(ClassDesc.of(owner.getName()), standIn.getName(), standIn.getParameterCount()),
                MethodHandleDesc.ofMethod(
                        DirectMethodHandleDesc.Kind.STATIC,
                        ClassDesc.of(standIn.getDeclaringClass().getName()),
                        standIn.getName(),
                        type));
    }

    private void redirect(CodeBuilder code, CodeElement element) {
        if (element instanceof NewObjectInstruction made
                && made.className().asSymbol().equals(HASH_SET)) {
            code.new_(ORDERED_SET);
            return;
        } else if (element instanceof InvokeInstruction call && call.opcode() == Opcode.INVOKESPECIAL) {
            if (call.owner().asSymbol().equals(HASH_SET)) {
                code.invokespecial(ORDERED_SET, call.name().stringValue(), call.typeSymbol());
                return;
            }
        } else if (element instanceof InvokeInstruction call) {
            int arguments = call.typeSymbol().parameterCount() + (call.opcode() == Opcode.INVOKESTATIC ? 0 : 1);
            DirectMethodHandleDesc standIn =
                    standIns.get(key(call.owner().asSymbol(), call.name().stringValue(), arguments));
            if (standIn != null) {
                code.invokestatic(standIn.owner(), standIn.methodName(), standIn.invocationType());
                return;
            }
        } else if (element instanceof InvokeDynamicInstruction site) {
            code.invokedynamic(DynamicCallSiteDesc.of(
                    site.bootstrapMethod(),
                    site.name().stringValue(),
                    site.typeSymbol(),
                    site.bootstrapArgs().stream().map(this::redirectReference).toArray(ConstantDesc[]::new)));
            return;
        }
        code.with(element);
    }

    private ConstantDesc redirectReference(ConstantDesc constant) {
        return constant instanceof DirectMethodHandleDesc method
                ? standIns.getOrDefault(
                        key(
                                method.owner(),
                                method.methodName(),
                                method.invocationType().parameterCount()),
                        method)
                : constant;
    }

    private static String key(ClassDesc owner, String method, int arguments) {
        return owner.descriptorString() + method + "/" + arguments;
    }
}
