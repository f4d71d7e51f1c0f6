package dev.hone.node.cluster;

import dev.hone.model.HoneException;
import dev.hone.node.UserDirectory;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import org.apache.pekko.remote.artery.tcp.SSLEngineProvider;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.util.encoders.DecoderException;
import scala.Option;

/** Mutual TLS 1.3 that trusts one authority. Whoever holds a key that it signed is a member, whatever the host's name. */
public record Tls(SSLContext context) implements SSLEngineProvider {
    private static final String VERSION = "TLSv1.3";

    /** From a directory that {@link Certificates} wrote. */
    public static Tls load(Path directory) {
        for (String file : Certificates.FILES) {
            if (!Files.isRegularFile(directory.resolve(file))) {
                throw HoneException.environment("there is no %s; --tls takes a directory that `hone certs` made"
                        .formatted(directory.resolve(file)));
            }
        }
        return read(directory, "Copy all three files from one `hone certs`, and check this host's clock.");
    }

    static Tls read(Path directory, String hint) {
        try {
            X509Certificate authority = certificate(directory.resolve(Certificates.AUTHORITY));
            X509Certificate own = certificate(directory.resolve(Certificates.CERTIFICATE));
            PrivateKey key = key(directory.resolve(Certificates.KEY));
            own.checkValidity();
            own.verify(authority.getPublicKey());
            requirePair(key, own);

            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setCertificateEntry("authority", authority);
            TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
            trust.init(store);
            store.setKeyEntry("node", key, new char[0], new Certificate[] {own});
            KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
            keys.init(store, new char[0]);
            SSLContext context = SSLContext.getInstance(VERSION);
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return new Tls(context);
        } catch (IOException | GeneralSecurityException | DecoderException error) {
            throw HoneException.environment("cannot use the keys in %s: %s\n%s".formatted(directory, error, hint));
        }
    }

    private static X509Certificate certificate(Path file) throws IOException, GeneralSecurityException {
        try (InputStream stream = Files.newInputStream(file)) {
            return (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(stream);
        }
    }

    static PrivateKey key(Path file) throws IOException {
        if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
            throw HoneException.environment(
                    "every user can read %s, which lets its holder run code on the workers; set its mode to 600"
                            .formatted(file));
        }
        try (PEMParser parser = new PEMParser(Files.newBufferedReader(file))) {
            if (parser.readObject() instanceof PrivateKeyInfo key) {
                return new JcaPEMKeyConverter().getPrivateKey(key);
            }
            throw new IOException(Certificates.KEY + " holds no unencrypted PKCS #8 key");
        }
    }

    private static void requirePair(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        Signature signature =
                Signature.getInstance(key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA");
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        if (!signature.verify(signed)) {
            throw new GeneralSecurityException(Certificates.KEY + " is not the key of " + Certificates.CERTIFICATE);
        }
    }

    /** The keys that were given, or else on loopback the user's own. */
    static Tls forAddress(Optional<Tls> given, InetSocketAddress address) {
        require(given, address);
        return given.orElseGet(() -> LoopbackKeys.load(UserDirectory.find()));
    }

    /** The user's own keys never leave this host, so any other address needs some that were given. */
    static void require(Optional<Tls> tls, InetSocketAddress address) {
        if (tls.isEmpty() && !address.getAddress().isLoopbackAddress()) {
            throw missing(Addresses.host(address));
        }
    }

    static HoneException missing(String host) {
        return HoneException.usage(
                "%s is not a loopback address, so it needs --tls DIR: workers run whatever code they are sent. `hone certs DIR` makes the keys."
                        .formatted(host));
    }

    @Override
    public SSLEngine createServerSSLEngine(String host, int port) {
        SSLEngine engine = engine(host, port, false);
        engine.setNeedClientAuth(true);
        return engine;
    }

    @Override
    public SSLEngine createClientSSLEngine(String host, int port) {
        return engine(host, port, true);
    }

    private SSLEngine engine(String host, int port, boolean client) {
        SSLEngine engine = context.createSSLEngine(host, port);
        engine.setUseClientMode(client);
        engine.setEnabledProtocols(new String[] {VERSION});
        return engine;
    }

    @Override
    public Option<Throwable> verifyClientSession(String host, SSLSession session) {
        return Option.empty();
    }

    @Override
    public Option<Throwable> verifyServerSession(String host, SSLSession session) {
        return Option.empty();
    }
}
