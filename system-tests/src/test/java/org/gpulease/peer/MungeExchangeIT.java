package org.gpulease.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.gpulease.peer.HandMadeExchange.payload;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.system.harness.Eventually;
import org.gpulease.system.harness.Host;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Network;
import org.gpulease.system.harness.Running;
import org.gpulease.system.harness.Scratch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client and a server in this process, on loopback, with a real munged. It is in their package to speak their frames. */
@Timeout(90)
class MungeExchangeIT {
    private static final Duration AMPLE = Duration.ofSeconds(60);
    private static final String RECEIVER = "127.0.0.2";

    private final List<AutoCloseable> opened = new ArrayList<>();
    private final List<String> handled = new CopyOnWriteArrayList<>();
    private Function<String, CompletableFuture<String>> answer = message -> completedFuture("re " + message);
    private final Executor workers = Executors.newCachedThreadPool();
    private Path dir;
    private InetSocketAddress address;
    private Running munged;
    private MungeClient sender;
    private Thread receiver;

    @BeforeEach
    void start() throws IOException {
        assumeTrue(Launch.ROOT, "only root's credentials count");
        dir = Scratch.create();
        opened.add(() -> Scratch.delete(dir));
        try (var free = new ServerSocket(0, 1, InetAddress.getByName(RECEIVER))) {
            address = new InetSocketAddress(RECEIVER, free.getLocalPort());
        }
        munged = startMunged("ours");
        sender = client("ours");
        startReceiver();
    }

    @AfterEach
    void stop() throws Exception {
        for (int i = opened.size() - 1; i >= 0; i--) {
            opened.get(i).close();
        }
    }

    @Test
    void carriesAnyTextUpToTheLimit() {
        answer = CompletableFuture::completedFuture;
        for (String message : List.of("", "é\n\0\r\n€", "x".repeat(1 << 20))) {
            assertThat(send(message).equals(message)).isTrue();
        }
        assertThat(failureOf(sender.send(RECEIVER, "é".repeat(1 << 19) + "x", AMPLE)))
                .hasMessageContaining("1 MiB");
        answer = message -> completedFuture("x".repeat((1 << 20) + 1));
        assertThat(failureOf(sender.send(RECEIVER, "more", AMPLE))).hasMessageContainingAll("reply", "1 MiB");
        assertThat(handled).hasSize(4);
    }

    @Test
    void repliesFindTheirRequestsWhileOneWaits() {
        var held = new CompletableFuture<String>();
        answer = message -> message.equals("slow") ? held : completedFuture("re " + message);
        CompletableFuture<String> slow = sender.send(RECEIVER, "slow", AMPLE);
        List<CompletableFuture<String>> replies = IntStream.range(0, 200)
                .mapToObj(i -> sender.send(RECEIVER, "m" + i, AMPLE))
                .toList();
        for (int i = 0; i < replies.size(); i++) {
            assertThat(replies.get(i).join()).isEqualTo("re m" + i);
        }
        held.complete("at last");
        assertThat(slow.join()).isEqualTo("at last");
    }

    @Test
    void aHandlersFailureReachesTheSender() {
        answer = message -> {
            throw new Failure(ExitCode.NONE_FREE, "all GPUs are leased");
        };
        Failure failure = failureOf(sender.send(RECEIVER, "reserve", AMPLE));
        assertThat(failure).hasMessage(RECEIVER + ": all GPUs are leased");
        assertThat(failure.code()).isEqualTo(ExitCode.NONE_FREE);
    }

    @Test
    void aSilentOrAbsentPeerIsNamedInTime() {
        answer = message -> new CompletableFuture<>();
        assertThat(failureOf(sender.send(RECEIVER, "hello", Duration.ofMillis(300))))
                .hasMessageContainingAll(RECEIVER, "no answer in 300 ms", "port " + address.getPort());
        stop(receiver);
        assertThat(failureOf(sender.send(RECEIVER, "hello", Duration.ofMillis(300))))
                .hasMessageContainingAll("cannot reach gpuleased on " + RECEIVER, "munged");
    }

    @Test
    void theFirstMessageAfterARestartArrivesOnce() {
        send("before");
        stop(receiver);
        startReceiver();
        assertThat(send("after")).isEqualTo("re after");
        assertThat(handled).containsExactly("before", "after");
    }

    @Test
    void saysWhichSidesMungedIsDown() {
        server("n3", new InetSocketAddress("127.0.0.4", address.getPort()), "absent");
        MungeClient without = client("absent");
        assertThat(failureOf(without.send(RECEIVER, "hello", AMPLE)))
                .hasMessageContainingAll("this node cannot send", "start munged");
        assertThatThrownBy(() -> SocketChannel.open(new InetSocketAddress("127.0.0.4", address.getPort())))
                .isInstanceOf(ConnectException.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ours   | root   | REQUEST | n1             | hello | accepted: re hello
            ours   | root   | REQUEST | N1.cluster     | hello | accepted: re hello
            theirs | root   | REQUEST | n1             | hello | same MUNGE key
            ours   | nobody | REQUEST | n1             | hello | not from root
            ours   | root   | REPLY   | n1             | hello | another purpose
            ours   | root   | REQUEST | 203.0.113.9      | hello | addressed to 203.0.113.9, but reached n1
            ours   | root   | REQUEST | n1             | hallo | altered
            """)
    void onlyRootsOwnRequestForThisNodeIsHandled(
            String key, String user, String kind, String recipient, String sealed, String verdict) throws Exception {
        if (key.equals("theirs")) {
            startMunged(key);
        }
        try (var exchange = HandMadeExchange.with(address)) {
            String credential = credential(key, user, payload(kind, recipient, exchange.read(), sealed));
            assertThat(exchange.request(credential, "hello")).contains(verdict);
        }
        assertThat(handled).hasSize(verdict.startsWith("accepted") ? 1 : 0);
    }

    @Test
    void aRecordedRequestIsUselessEvenOnceMungedHasForgottenIt() throws Exception {
        String credential;
        try (var exchange = HandMadeExchange.with(address)) {
            credential = credential("ours", "root", payload("REQUEST", "n1", exchange.read(), "hello"));
            assertThat(exchange.request(credential, "hello")).startsWith("accepted");
        }
        assertThat(replay(credential)).startsWith("refused").contains("Replayed");
        munged.kill();
        startMunged("ours");
        assertThat(replay(credential)).startsWith("refused").contains("another exchange");
        assertThat(handled).hasSize(1);
    }

    private String replay(String credential) throws Exception {
        try (var exchange = HandMadeExchange.with(address)) {
            exchange.read();
            return exchange.request(credential, "hello");
        }
    }

    @ParameterizedTest
    @CsvSource({"nobody, true, yes, not from root", "root, false, yes, another exchange", "root, true, no, altered"})
    void aReplyCountsOnlyFromRootAndForThisRequest(String user, boolean bound, String sealed, String cause)
            throws Exception {
        stop(receiver);
        try (var port = ServerSocketChannel.open().bind(address)) {
            CompletableFuture<String> reply = sender.send(RECEIVER, "hello", AMPLE);
            try (var exchange = new HandMadeExchange(port.accept())) {
                exchange.write(Wire.newGreeting());
                String request = exchange.read();
                exchange.read();
                assertThat(Launch.of("unmunge", "--socket", dir.resolve("ours"))
                                .as(Launch.USER)
                                .start()
                                .type(request)
                                .finish()
                                .err())
                        .contains("Unauthorized");
                String answers = Credential.digestOf((bound ? request : "an earlier request").getBytes(UTF_8));
                exchange.write(credential("ours", user, payload("REPLY", "SUCCESS", answers, sealed)), "yes");
                assertThat(failureOf(reply)).hasMessageContainingAll("not accepted", cause);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, Wire.MOST_CREDENTIAL_BYTES + 1, Integer.MAX_VALUE})
    void aLengthPastTheLimitIsRefusedWithoutWaitingForTheRest(int length) throws Exception {
        try (var exchange = HandMadeExchange.with(address)) {
            exchange.read();
            exchange.channel().write(ByteBuffer.allocate(4).putInt(0, length));
            assertThat(exchange.verdict()).startsWith("refused").contains("too long");
        }
    }

    @Test
    void silentAndSlowConnectionsGiveWayToAPeer() throws Exception {
        List<HandMadeExchange> idle = new ArrayList<>();
        for (int i = 0; i < Acceptor.CAPACITY + 50; i++) {
            var exchange = HandMadeExchange.with(address);
            opened.add(exchange);
            idle.add(exchange);
            exchange.read();
            exchange.channel().write(ByteBuffer.allocate(i % 4));
        }
        assertThat(send("hello")).isEqualTo("re hello");
        assertThatThrownBy(idle.get(0)::read).isInstanceOf(IOException.class);
    }

    private String send(String message) {
        return sender.send(RECEIVER, message, AMPLE).join();
    }

    private static Failure failureOf(CompletableFuture<String> reply) {
        return Failure.within(catchThrowableOfType(CompletionException.class, reply::join))
                .orElseThrow();
    }

    private void startReceiver() {
        receiver = server("n1", address, "ours");
        Eventually.holds(
                () -> assertThatCode(() -> SocketChannel.open(address).close()).doesNotThrowAnyException());
    }

    private MungeClient client(String key) {
        return new MungeClient(address.getPort(), Optional.of(dir.resolve(key)), workers);
    }

    private Thread server(String name, InetSocketAddress own, String key) {
        Function<String, CompletableFuture<String>> handler = message -> {
            handled.add(message);
            return answer.apply(message);
        };
        var thread = new Thread(new MungeServer(name, own, Optional.of(dir.resolve(key)), handler, workers));
        thread.start();
        opened.add(() -> stop(thread));
        return thread;
    }

    private static void stop(Thread server) {
        server.interrupt();
        assertThatCode(server::join).doesNotThrowAnyException();
    }

    /** The key's name is also that of munged's socket. */
    private Running startMunged(String key) {
        Running started = Network.startMunged(Host.LOCAL, dir.resolve(key), key.repeat(10));
        opened.add(started);
        return started;
    }

    private String credential(String key, String user, String payload) {
        return Launch.of("munge", "--socket", dir.resolve(key), "--string", payload)
                .as(user)
                .succeed();
    }
}
