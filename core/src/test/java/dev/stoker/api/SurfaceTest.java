package dev.stoker.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stoker.os.Disk;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Programs that compiled against a release must go on compiling and linking. */
class SurfaceTest {
    private static final Path CORE = Path.of(System.getProperty("stoker.project"), "core");
    private static final Path PROMISED = CORE.resolve("src/test/resources/api-signatures.txt");

    @Test
    void nothingThatWasPromisedHasGoneOrChanged() throws Exception {
        assertThat(signatures()).containsAll(Files.readAllLines(PROMISED));
    }

    @Test
    void everythingPublicIsPromised() throws Exception {
        List<String> added = new ArrayList<>(signatures());
        added.removeAll(Files.readAllLines(PROMISED));

        assertThat(String.join("\n", added))
                .as("lines to add to %s, for good", PROMISED)
                .isEmpty();
    }

    @Test
    void noSignatureNamesATypeFromOutsideTheApiAndTheJdk() throws Exception {
        assertThat(signatures())
                .noneMatch(Pattern.compile("\\b(dev|org|com)\\.").asPredicate());
    }

    private static List<String> signatures() throws ClassNotFoundException {
        List<String> lines = new ArrayList<>();
        for (Path file : Disk.list(CORE.resolve("src/main/java/dev/stoker/api"))) {
            String name = String.valueOf(file.getFileName()).replace(".java", "");
            if (!name.equals("package-info")) {
                describe(Class.forName("dev.stoker.api." + name), lines);
            }
        }
        return lines.stream()
                .map(line -> line.replace("dev.stoker.api.", ""))
                .sorted()
                .toList();
    }

    private static void describe(Class<?> type, List<String> lines) {
        if (!Modifier.isPublic(type.getModifiers())) {
            return;
        }
        String owner = type.getName() + ": ";
        lines.add(owner + type.toGenericString());
        Stream.concat(Stream.<Type>ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> parent != Object.class)
                .forEach(parent -> lines.add(owner + "is a " + parent.getTypeName()));
        Stream.<Executable>concat(Stream.of(type.getDeclaredConstructors()), Stream.of(type.getDeclaredMethods()))
                .filter(SurfaceTest::isVisible)
                .forEach(member -> lines.add(owner + member.toGenericString().replace(" synchronized", "")));
        Stream.of(type.getDeclaredFields())
                .filter(SurfaceTest::isVisible)
                .map(Field::toGenericString)
                .forEach(field -> lines.add(owner + field));
        Stream.of(type.getDeclaredClasses()).forEach(nested -> describe(nested, lines));
    }

    private static boolean isVisible(Member member) {
        return !member.isSynthetic() && (member.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0;
    }
}
