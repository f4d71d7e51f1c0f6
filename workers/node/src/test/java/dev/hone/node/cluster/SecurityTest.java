package dev.hone.node.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.HoneException;
import dev.hone.node.HostDevice;
import dev.hone.node.WorkerEvent;
import dev.hone.node.WorkerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecurityTest {
    @TempDir
    Path directory;

    private Path ours;
    private Path theirs;

    @BeforeEach
    void makeKeys() throws IOException {
        ours = directory.resolve("ours");
        theirs = directory.resolve("theirs");
        Certificates.create(ours);
        Certificates.create(theirs);
    }

    private static Certificate certificate(Path file) throws Exception {
        try (InputStream stream = Files.newInputStream(file)) {
            return CertificateFactory.getInstance("X.509").generateCertificate(stream);
        }
    }

    /** It trusts our authority, so that only our side's check can keep it out. */
    private Optional<Tls> outsider(Optional<Path> keys) throws Exception {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        store.setCertificateEntry("ours", certificate(ours.resolve(Certificates.AUTHORITY)));
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        KeyManager[] own = {};
        if (keys.isPresent()) {
            store.setKeyEntry("own", Tls.key(keys.get().resolve(Certificates.KEY)), new char[0], new Certificate[] {
                certificate(keys.get().resolve(Certificates.CERTIFICATE))
            });
            KeyManagerFactory factory = KeyManagerFactory.getInstance("SunX509");
            factory.init(store, new char[0]);
            own = factory.getKeyManagers();
        }
        SSLContext context = SSLContext.getInstance("TLSv1.3");
        context.init(own, trust.getTrustManagers(), null);
        return Optional.of(new Tls(context));
    }

    /** Coordinators and workers are the same kind of node, so this covers work as much as results. */
    @Test
    void onlyAHolderOfOurKeysCanSendOrReceiveAMessage() throws Exception {
        Optional<Tls> keys = Optional.of(Tls.load(ours));
        try (Loopback cluster = new Loopback(keys)) {
            BlockingQueue<String> delivered = new LinkedBlockingQueue<>();
            ActorSystem<WorkerRequest> member = cluster.node(keys, recorder("member", delivered));
            Map<String, Optional<Tls>> peers = Map.of(
                    "default", Optional.empty(),
                    "anonymous", outsider(Optional.empty()),
                    "foreign", outsider(Optional.of(theirs)),
                    "friend", outsider(Optional.of(ours)));
            for (String name : List.of("default", "anonymous", "foreign", "friend")) {
                ActorSystem<WorkerRequest> peer = cluster.node(peers.get(name), recorder(name, delivered));
                seenFrom(peer, member).tell(new WorkerRequest.Invite(name));
                seenFrom(member, peer).tell(new WorkerRequest.Invite("member"));
            }
            ActorSystem<WorkerRequest> plain = cluster.plainNode(recorder("plain", delivered));
            seenFrom(plain, member).tell(new WorkerRequest.Invite("plain"));
            seenFrom(member, plain).tell(new WorkerRequest.Invite("member"));
            cluster.daemon(Optional.empty(), new HostDevice(Map.of(), "cpu", "daemon"));

            assertThat(List.of(Loopback.next(delivered, _ -> true), Loopback.next(delivered, _ -> true)))
                    .containsExactlyInAnyOrder("friend to member", "member to friend");
            assertThat(Loopback.next(cluster.log, line -> !line.startsWith("waiting")))
                    .contains("no TLS session", "the same release", "run as this user", "the same keys");
            Thread.sleep(Duration.ofSeconds(2));
            assertThat(delivered).isEmpty();
            assertThat(cluster.heard).isEmpty();
        }
    }

    @Test
    void withoutKeysLoopbackTakesTheUsersOwnAndNoOthers() throws Exception {
        try (Loopback cluster = new Loopback(Optional.empty())) {
            cluster.daemon(Optional.of(LoopbackKeys.load(directory)), new HostDevice(Map.of(), "cpu", "daemon"));
            assertThat(Loopback.next(cluster.log, line -> !line.startsWith("waiting")))
                    .contains("no TLS session", "the same `hone certs`");
            assertThat(cluster.heard).isEmpty();
            cluster.daemon(Optional.empty(), new HostDevice(Map.of(), "cpu", "daemon"));
            assertThat(Loopback.next(cluster.heard, _ -> true)).isInstanceOf(WorkerEvent.Arrived.class);
        }
    }

    private static Behavior<WorkerRequest> recorder(String name, BlockingQueue<String> delivered) {
        return Behaviors.receiveMessage(request -> {
            delivered.add(((WorkerRequest.Invite) request).target() + " to " + name);
            return Behaviors.same();
        });
    }

    private static ActorRef<WorkerRequest> seenFrom(ActorSystem<?> sender, ActorSystem<WorkerRequest> receiver) {
        return ActorRefResolver.get(sender).resolveActorRef(receiver.address() + "/user");
    }

    @Test
    void keysArePrivateAndNeverReplaced() throws IOException {
        assertThat(Files.getPosixFilePermissions(ours)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
        for (String file : Certificates.FILES) {
            assertThat(Files.getPosixFilePermissions(ours.resolve(file)))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        }
        String key = Files.readString(ours.resolve(Certificates.KEY));
        assertThatThrownBy(() -> Certificates.create(ours)).hasMessageContaining("exists");
        assertThat(ours.resolve(Certificates.KEY)).hasContent(key);

        Files.setPosixFilePermissions(ours.resolve(Certificates.KEY), PosixFilePermissions.fromString("rw-r--r--"));
        assertThatThrownBy(() -> Tls.load(ours)).hasMessageContaining("set its mode to 600");
    }

    @Test
    void keysThatAreMixedUpDamagedOrMissingAreRefused() throws IOException {
        for (String file : Certificates.FILES) {
            Path mixed = directory.resolve(file + ".mixed");
            Certificates.create(mixed);
            Files.copy(
                    theirs.resolve(file),
                    mixed.resolve(file),
                    StandardCopyOption.REPLACE_EXISTING,
                    StandardCopyOption.COPY_ATTRIBUTES);
            assertThatThrownBy(() -> Tls.load(mixed))
                    .isInstanceOf(HoneException.class)
                    .hasMessageContaining("cannot use");
            Files.writeString(
                    mixed.resolve(file), Files.readString(theirs.resolve(file)).substring(0, 60));
            assertThatThrownBy(() -> Tls.load(mixed))
                    .isInstanceOf(HoneException.class)
                    .hasMessageContaining("cannot use");
            Files.delete(mixed.resolve(file));
            assertThatThrownBy(() -> Tls.load(mixed)).hasMessageContaining("there is no " + mixed.resolve(file));
        }
    }
}
