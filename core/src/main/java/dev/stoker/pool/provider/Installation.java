package dev.stoker.pool.provider;

import dev.stoker.model.Text;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;

/**
 * This Stoker as a package that another machine could run.
 *
 * @param digest the SHA-256 of its own jars, end to end
 * @param processor as {@code uname -m} names it
 */
record Installation(String folder, String digest, String processor) {
    static Installation at(String folder) {
        MessageDigest digest = Text.sha256();
        for (Path jar : Disk.list(OsPaths.of(folder + "/lib")).stream().sorted().toList()) {
            if (String.valueOf(jar.getFileName()).matches("stoker.*\\.jar")) {
                try {
                    digest.update(Files.readAllBytes(jar));
                } catch (IOException e) {
                    throw Errno.failure("read", jar, e);
                }
            }
        }
        return new Installation(
                folder,
                HexFormat.of().formatHex(digest.digest()),
                System.getProperty("os.arch").replace("amd64", "x86_64"));
    }
}
