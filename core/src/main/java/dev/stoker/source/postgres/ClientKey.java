package dev.stoker.source.postgres;

import dev.stoker.os.OsPaths;
import dev.stoker.os.SystemTrust;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;

/** A client's certificate and key, in the forms that OpenSSL writes. Java itself reads keys only as PKCS#8. */
final class ClientKey {
    private static final Pattern PEM =
            Pattern.compile("(?s)-----BEGIN (RSA |EC |ENCRYPTED |)PRIVATE KEY-----(.*?)-----END");
    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final int LONG_LENGTH = 0x80;
    private static final byte[] VERSION_ZERO = {2, 1, 0};

    private ClientKey() {}

    static KeyManager[] managers(Path certificate, Path key, char[] password)
            throws GeneralSecurityException, IOException {
        if (!Files.isReadable(key)) {
            throw new IOException("it is missing or unreadable");
        }
        KeyStore store;
        if (OsPaths.text(key).matches("(?is).*\\.(p12|pfx)")) {
            store = KeyStore.getInstance(key.toFile(), password);
        } else {
            List<Certificate> chain = SystemTrust.certificates(certificate);
            if (chain.isEmpty()) {
                throw new IOException(OsPaths.text(certificate) + " holds no certificate");
            }
            PublicKey publicKey = chain.getFirst().getPublicKey();
            PKCS8EncodedKeySpec spec = pkcs8(Files.readAllBytes(key), publicKey, password);
            store = KeyStore.getInstance("JKS");
            store.load(null, null);
            store.setKeyEntry(
                    "client",
                    KeyFactory.getInstance(publicKey.getAlgorithm()).generatePrivate(spec),
                    password,
                    chain.toArray(Certificate[]::new));
        }
        KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
        factory.init(store, password);
        return factory.getKeyManagers();
    }

    private static PKCS8EncodedKeySpec pkcs8(byte[] file, PublicKey publicKey, char[] password)
            throws GeneralSecurityException, IOException {
        Matcher pem = PEM.matcher(new String(file, StandardCharsets.ISO_8859_1));
        if (!pem.find()) {
            return startsWithVersion(file) ? new PKCS8EncodedKeySpec(file) : decrypt(file, password);
        }
        if (pem.group(2).contains("Proc-Type")) {
            throw new IOException("it is encrypted in OpenSSL's old form; convert it with `openssl pkcs8 -topk8`");
        }
        byte[] der = Base64.getMimeDecoder().decode(pem.group(2));
        return switch (pem.group(1)) {
            case "" -> new PKCS8EncodedKeySpec(der);
            case "ENCRYPTED " -> decrypt(der, password);
            // PKCS#8 is such a key behind the name of its algorithm and curve, which the public key has too.
            default ->
                new PKCS8EncodedKeySpec(element(
                        SEQUENCE, VERSION_ZERO, firstField(publicKey.getEncoded()), element(OCTET_STRING, der)));
        };
    }

    private static PKCS8EncodedKeySpec decrypt(byte[] der, char[] password)
            throws GeneralSecurityException, IOException {
        EncryptedPrivateKeyInfo info = new EncryptedPrivateKeyInfo(der);
        try {
            return info.getKeySpec(SecretKeyFactory.getInstance("PBE").generateSecret(new PBEKeySpec(password)));
        } catch (GeneralSecurityException e) {
            throw new GeneralSecurityException("it is encrypted, and sslpassword is missing or wrong", e);
        }
    }

    private static boolean startsWithVersion(byte[] der) {
        return der.length > 8 && der[0] == SEQUENCE && der[der[1] >= 0 ? 2 : 2 + (der[1] & 3)] == VERSION_ZERO[0];
    }

    private static byte[] firstField(byte[] sequence) {
        ByteBuffer der = ByteBuffer.wrap(sequence);
        skipHeader(der);
        int start = der.position();
        int length = skipHeader(der);
        return Arrays.copyOfRange(sequence, start, der.position() + length);
    }

    /** Returns the length of the element's content. */
    private static int skipHeader(ByteBuffer der) {
        der.get();
        int first = Byte.toUnsignedInt(der.get());
        int length = first < LONG_LENGTH ? first : 0;
        for (int left = first - LONG_LENGTH; left > 0; left--) {
            length = length << Byte.SIZE | Byte.toUnsignedInt(der.get());
        }
        return length;
    }

    private static byte[] element(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        int lengthBytes = length < LONG_LENGTH ? 0 : Integer.BYTES - Integer.numberOfLeadingZeros(length) / Byte.SIZE;
        ByteArrayOutputStream der = new ByteArrayOutputStream();
        der.write(tag);
        der.write(lengthBytes == 0 ? length : LONG_LENGTH | lengthBytes);
        for (int left = lengthBytes - 1; left >= 0; left--) {
            der.write(length >> (left * Byte.SIZE));
        }
        Arrays.stream(parts).forEach(der::writeBytes);
        return der.toByteArray();
    }
}
