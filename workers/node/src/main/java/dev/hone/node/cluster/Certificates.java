package dev.hone.node.cluster;

import dev.hone.model.HoneException;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** Makes a cluster's keys. The authority's own key is never written, so nobody can sign another certificate. */
public final class Certificates {
    static final String AUTHORITY = "authority.pem";
    static final String CERTIFICATE = "node.pem";
    static final String KEY = "node.key";
    public static final List<String> FILES = List.of(AUTHORITY, CERTIFICATE, KEY);

    private static final Duration LIFE = Duration.ofDays(3653);

    /** For hosts whose clocks are behind. */
    private static final Duration BACKDATING = Duration.ofDays(1);

    private Certificates() {}

    /** Returns when they expire. It replaces no file. */
    public static Instant create(Path directory) throws IOException {
        for (String file : FILES) {
            if (Files.exists(directory.resolve(file), LinkOption.NOFOLLOW_LINKS)) {
                throw HoneException.environment(
                        directory.resolve(file) + " exists, and a cluster may depend on it; name another directory");
            }
        }
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Instant now = Instant.now();
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            Identity authority =
                    new Identity(new X500Name("CN=Hone cluster " + UUID.randomUUID()), generator.generateKeyPair());
            Identity node = new Identity(new X500Name("CN=Hone node"), generator.generateKeyPair());
            write(directory.resolve(AUTHORITY), authority.certify(authority, now));
            write(directory.resolve(CERTIFICATE), authority.certify(node, now));
            write(directory.resolve(KEY), new JcaPKCS8Generator(node.keys.getPrivate(), null));
        } catch (GeneralSecurityException | OperatorCreationException error) {
            throw HoneException.environment("this JDK cannot make elliptic-curve keys: " + error.getMessage());
        }
        return now.plus(LIFE);
    }

    private record Identity(X500Name name, KeyPair keys) {
        X509CertificateHolder certify(Identity subject, Instant now) throws IOException, OperatorCreationException {
            boolean signs = subject.equals(this);
            return new JcaX509v3CertificateBuilder(
                            name,
                            new BigInteger(127, new SecureRandom()),
                            Date.from(now.minus(BACKDATING)),
                            Date.from(now.plus(LIFE)),
                            subject.name,
                            subject.keys.getPublic())
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(signs))
                    .addExtension(
                            Extension.keyUsage,
                            true,
                            new KeyUsage(signs ? KeyUsage.keyCertSign : KeyUsage.digitalSignature))
                    .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()));
        }
    }

    private static void write(Path file, Object contents) throws IOException {
        Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        try (JcaPEMWriter pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            pem.writeObject(contents);
        }
    }
}
