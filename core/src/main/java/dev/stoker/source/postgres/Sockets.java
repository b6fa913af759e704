package dev.stoker.source.postgres;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketOption;
import java.util.Map;
import java.util.Properties;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;

/** The sockets that the driver cannot make itself: Unix ones, and TCP with psql's keepalives. It makes this by name. */
public final class Sockets extends SocketFactory {
    static final String UNIX_PATH = "unix_socket";

    static final Map<String, SocketOption<Integer>> KEEPALIVES = Map.of(
            "keepalives_idle", ExtendedSocketOptions.TCP_KEEPIDLE,
            "keepalives_interval", ExtendedSocketOptions.TCP_KEEPINTERVAL,
            "keepalives_count", ExtendedSocketOptions.TCP_KEEPCOUNT);

    private final Properties properties;

    public Sockets(Properties properties) {
        this.properties = properties;
    }

    @Override
    public Socket createSocket() throws IOException {
        if (properties.containsKey(UNIX_PATH)) {
            return new UnixSocket(properties.getProperty(UNIX_PATH));
        }
        Socket socket = new Socket();
        for (Map.Entry<String, SocketOption<Integer>> option : KEEPALIVES.entrySet()) {
            int value = Integer.parseInt(properties.getProperty(option.getKey(), "0"));
            if (value > 0) {
                socket.setOption(option.getValue(), value);
            }
        }
        return socket;
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
        return createSocket();
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
        return createSocket();
    }
}
