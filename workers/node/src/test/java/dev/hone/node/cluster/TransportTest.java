package dev.hone.node.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.dataformat.cbor.databind.CBORMapper;
import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.Checked;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.CpuCode;
import dev.hone.model.CpuDevice;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Failure;
import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Library;
import dev.hone.model.LibraryName;
import dev.hone.model.Oracle;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Report;
import dev.hone.model.Rewrite;
import dev.hone.model.Role;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.model.Unread;
import dev.hone.model.Window;
import dev.hone.node.Message;
import dev.hone.node.WorkerDevice;
import dev.hone.node.WorkerEvent;
import dev.hone.node.WorkerMessage;
import dev.hone.node.WorkerRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorRef;
import org.apache.pekko.actor.typed.ActorRefResolver;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.serialization.Serialization;
import org.apache.pekko.serialization.SerializationExtension;
import org.apache.pekko.serialization.Serializers;
import org.junit.jupiter.api.Test;

/** What crosses the network, and who may send it. */
class TransportTest {
    private static final Host HOST = new Host(
            new CpuDevice("cpu-x", "X", "native", List.of("sse2"), 128, 16, 1 << 15, 1 << 20), "LLVM", 1L << 34, 2);
    private static final Duration TIME = Duration.ofNanos(1_000_000_001);
    private static final Failure FAILURE = new Failure(Failure.Kind.WRONG, "é\n\"");

    private final BlockingQueue<Job> received = new LinkedBlockingQueue<>();
    private final List<Report> answers = new ArrayList<>();
    private final WorkerDevice device = new WorkerDevice() {
        @Override
        public Host open(String target) {
            return HOST;
        }

        @Override
        public void perform(Job job, Consumer<Report> reports) {
            received.add(job);
            if (job instanceof Job.Link) {
                answers.forEach(reports);
            }
        }
    };

    private static byte[] noise(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    /** Between them, the jobs and reports have a value of every record in the model. */
    @Test
    void everyKindOfMessageArrivesWholeThoughItIsLargerThanAFrame() throws Exception {
        TensorType type = TensorType.of(ElementType.F32, 1000, 1000);
        List<Signature.Parameter> parameters = new ArrayList<>();
        for (Scalar fill : List.of(new Scalar.Int(Long.MIN_VALUE), new Scalar.Real(-0.1), new Scalar.Bool(true))) {
            parameters.add(new Signature.Parameter(
                    "p",
                    type,
                    Role.OUT,
                    Optional.of(fill),
                    Optional.of(new Window(List.of(Extent.of(2)), List.of(Extent.of(3))))));
        }
        Code code = new CpuCode(List.of(), List.of("// é\n".repeat(100_000)), 64);
        Checked checked = new Checked(
                "c", new Code.Precompiled("x", 0), List.of(new Checked.Fault("1:1", "{0}", "^")), Extent.of(9), true);
        Reference.Traits traits = new Reference.Traits(true, false, true, Double.POSITIVE_INFINITY, 5, 6, 2);
        Problem large = new Problem(
                "large",
                new Signature(parameters),
                List.of(
                        new Contents.Seeded(),
                        new Contents.Range(-1, 0.1),
                        new Contents.Given(new Tensor(type, noise(4_000_000)))),
                List.of(
                        Domain.ANY,
                        new Domain(Optional.of(new Contents.Range(0, 7)), List.of(-1.0), Optional.of(0.25))),
                new Reference(code, checked.code(), List.of(0), traits, List.of("index")),
                new Problem.Tolerance.Derived(0.1),
                Cache.WARM);
        Problem small = new Problem(
                "small",
                large.signature(),
                List.of(),
                List.of(),
                new Oracle.Baseline(checked, code, traits),
                new Problem.Tolerance.Fixed(0.1, 0.2),
                Cache.WARM);
        Candidate candidate = new Candidate(
                "key",
                code,
                Optional.of(checked),
                Optional.of(new Rewrite("r", "T=1", true, List.of(List.of(0.5)), List.of(new Unread(0, "AQ==")))));
        List<Library.Argument> arguments = List.of(
                new Library.Argument.Size(7, ElementType.I64),
                new Library.Argument.Range(new Extent.Symbol("T", 1, 8, 4, 1), ElementType.I32),
                new Library.Argument.Parameter(1));
        List<Job> jobs = List.of(
                new Job.Measure(
                        large, List.of(candidate), Optional.of(new Job.TimingBaseline(candidate, 0.1)), TIME, TIME),
                new Job.Compare(large, List.of(candidate), TIME, TIME),
                new Job.Measure(small, List.of(), Optional.empty(), TIME, TIME),
                new Job.Compare(large, List.of(), TIME, TIME),
                new Job.Link(
                        new Library(
                                LibraryName.DEFAULT,
                                "d",
                                List.of(new Library.Variant(
                                        "s",
                                        candidate,
                                        "f",
                                        small.signature(),
                                        arguments,
                                        List.of(new Library.Check(small, Map.of("T", 3L)))))),
                        TIME));
        Report.Trial trial = new Report.Trial("key", new Outcome.Measured(0.1, 0.2, 0.3, "h", "p", "w"));
        answers.addAll(List.of(
                trial,
                new Report.Finals(
                        List.of(trial, new Report.Trial("k", new Outcome.Rejected(FAILURE))),
                        Map.of("key", List.of(0.1)),
                        List.of("w")),
                new Report.BaselineFailed("k", FAILURE),
                new Report.Unjudgeable("why"),
                new Report.Unlinked(Map.of("k", FAILURE)),
                new Report.Linked(noise(3_000_000), noise(100), List.of("avx2"))));

        try (Loopback cluster = new Loopback(Optional.empty())) {
            cluster.daemon(Optional.empty(), device);
            ActorRef<WorkerRequest> worker = ((WorkerEvent.Arrived) Loopback.next(cluster.heard, _ -> true)).worker();
            worker.tell(new WorkerRequest.Invite("cpu"));
            assertThat(Loopback.next(cluster.heard, _ -> true))
                    .isEqualTo(new WorkerEvent.Received(worker, new WorkerMessage.Offer(HOST)));
            for (int index = 0; index < jobs.size(); index++) {
                worker.tell(new WorkerRequest.Lease(index + 1, jobs.get(index)));
                assertSame(Loopback.next(received, _ -> true), jobs.get(index));
            }
            for (Report answer : answers) {
                WorkerEvent said = Loopback.next(
                        cluster.heard,
                        event -> event
                                instanceof WorkerEvent.Received(ActorRef<WorkerRequest> _, WorkerMessage.Reported _));
                assertSame(((WorkerMessage.Reported) ((WorkerEvent.Received) said).message()).report(), answer);
            }
            assertThat(SerializationExtension.get(Adapter.toClassic(cluster.system))
                            .serialize(candidate)
                            .isFailure())
                    .as("Java serialization is off")
                    .isTrue();
        }
    }

    private static void assertSame(Object actual, Object expected) {
        assertThat(actual)
                .usingRecursiveComparison()
                .withEqualsForType(Arrays::equals, byte[].class)
                .isEqualTo(expected);
        assertThat(actual).hasSameClassAs(expected);
    }

    /** Every release finds the gateway by its key, and reads these two by their class names and their fields. */
    @Test
    void theHandshakeStaysAsItWasReleased() throws Exception {
        try (Loopback cluster = new Loopback(Optional.empty())) {
            ActorRef<Link.Command> link = cluster.system.deadLetters();
            String path = ActorRefResolver.get(cluster.system).toSerializationFormat(link);

            assertThat(Gateway.KEY.id()).isEqualTo("coordinator");
            assertThat(onTheWire(cluster, new Gateway.Hello("1.6", "old", link)))
                    .isEqualTo(Map.of(
                            "dev.hone.node.cluster.Gateway$Hello",
                            Map.of("version", "1.6", "name", "old", "link", path)));
            assertThat(onTheWire(cluster, new Link.Mismatch("why")))
                    .isEqualTo(Map.of("dev.hone.node.cluster.Link$Mismatch", Map.of("reason", "why")));
        }
    }

    /** Its fields, by the name that it is sent under. */
    private static Map<String, Object> onTheWire(Loopback cluster, Message message) throws IOException {
        Serialization serialization = SerializationExtension.get(cluster.system);
        return Map.of(
                Serializers.manifestFor(serialization.findSerializerFor(message), message),
                new CBORMapper().readValue(serialization.serialize(message).get(), Map.class));
    }

    @Test
    void aWorkerOfAnotherProtocolIsRefusedWithTheReason() throws Exception {
        try (Loopback cluster = new Loopback(Optional.empty())) {
            cluster.node(
                    Optional.empty(),
                    Membership.create(
                            ClusterEndpoint.member(cluster.address),
                            "0.0",
                            "old",
                            device,
                            new DaemonLog(cluster.log::add)));
            String reason = "the worker speaks protocol 0.0 and the coordinator " + Gateway.VERSION
                    + "; run the same release of Hone on both";
            assertThat(Loopback.next(cluster.log, _ -> true)).isEqualTo("refused: " + reason);
            assertThat(Loopback.next(cluster.heard, _ -> true)).isEqualTo(new WorkerEvent.Refused("old", reason));
            assertThat(cluster.heard).noneMatch(WorkerEvent.Arrived.class::isInstance);
        }
    }
}
