package dev.hone.node.cluster;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import dev.hone.model.HoneException;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.UnknownHostException;
import java.util.List;

/** Reads and checks network addresses. A node answers to one address alone, so every name is turned into a number. */
public final class Addresses {
    private Addresses() {}

    /** Of {@code HOST:PORT}, as an option gave it. */
    public static HostAndPort parse(String option, String text, boolean needsPort) {
        try {
            HostAndPort address = HostAndPort.fromString(text);
            if (!address.getHost().isEmpty() && (address.hasPort() || !needsPort)) {
                return address;
            }
        } catch (IllegalArgumentException _) {
            // Reported below.
        }
        throw HoneException.usage("%s takes %s, such as 10.0.0.1:7411 or [::1]:7411, not '%s'"
                .formatted(option, needsPort ? "HOST:PORT" : "HOST or HOST:PORT", text));
    }

    static InetSocketAddress resolve(HostAndPort address) throws UnknownHostException {
        return new InetSocketAddress(InetAddress.getByName(address.getHost()), address.getPortOrDefault(0));
    }

    /** An address that this host can listen on. A wildcard stands for its only address beside loopback. */
    public static InetSocketAddress own(String option, HostAndPort address) {
        try {
            InetSocketAddress own = resolve(address);
            return own.getAddress().isAnyLocalAddress()
                    ? new InetSocketAddress(onlyAddress(option), own.getPort())
                    : own;
        } catch (IOException error) {
            throw HoneException.environment("%s: cannot find the host %s".formatted(option, error.getMessage()));
        }
    }

    private static InetAddress onlyAddress(String option) throws IOException {
        List<InetAddress> all = NetworkInterface.networkInterfaces()
                .flatMap(NetworkInterface::inetAddresses)
                .filter(address -> address instanceof Inet4Address && !address.isLoopbackAddress())
                .toList();
        if (all.size() != 1) {
            throw HoneException.usage("%s needs the one address at which the other hosts reach this one. It has %s"
                    .formatted(
                            option,
                            all.isEmpty()
                                    ? "only loopback"
                                    : all.stream()
                                            .map(InetAddress::getHostAddress)
                                            .toList()));
        }
        return all.getFirst();
    }

    static void requireFree(InetSocketAddress address) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(address);
        } catch (IOException error) {
            throw HoneException.environment("cannot listen on %s: %s".formatted(text(address), error.getMessage()));
        }
    }

    /** This host's address on the route to a peer, with any free port. Connecting a datagram socket sends nothing. */
    static InetSocketAddress facing(InetSocketAddress peer) throws IOException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(peer);
            return new InetSocketAddress(socket.getLocalAddress(), 0);
        }
    }

    static String host(InetSocketAddress address) {
        return InetAddresses.toUriString(address.getAddress());
    }

    public static String text(InetSocketAddress address) {
        return host(address) + ":" + address.getPort();
    }
}
