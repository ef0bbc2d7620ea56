package org.gpulease.torque.doctor;

import java.util.List;
import java.util.Optional;
import org.gpulease.api.ExitCode;
import org.gpulease.api.Failure;
import org.gpulease.host.Programs;
import org.gpulease.torque.maui.Node;
import org.gpulease.torque.maui.TorqueXml;

/** pbs_server's settings and nodes at one moment. */
public record ServerView(String printed, List<Node> nodes) {
    public ServerView {
        nodes = List.copyOf(nodes);
    }

    /**
     * Asks the server.
     *
     * @throws Failure if it does not answer
     */
    public static ServerView read(Programs commands) {
        String printed = answer(commands.run("qmgr", "-c", "print server"));
        Programs.Result listed = commands.run("pbsnodes", "-x");
        return new ServerView(
                printed,
                listed.err().contains("Server has no node list")
                        ? List.of()
                        : TorqueXml.read(answer(listed), "Node", Node::of));
    }

    private static String answer(Programs.Result result) {
        if (!result.succeeded()) {
            throw new Failure(
                    ExitCode.FAILED,
                    "pbs_server cannot be asked (" + result.complaint().replace(';', ',') + "); systemctl restart"
                            + " trqauthd  # or restart pbs_server on the head, or set torque-bin if qmgr was not found");
        }
        return result.out();
    }

    /** The node of this name, or else the one whose name differs only by a domain. */
    public Optional<Node> node(String name) {
        return nodes.stream()
                .filter(node -> node.name().equalsIgnoreCase(name))
                .findFirst()
                .or(() -> nodes.stream()
                        .filter(node -> shortName(node.name()).equalsIgnoreCase(shortName(name)))
                        .findFirst());
    }

    private static String shortName(String name) {
        return name.split("\\.", 2)[0];
    }

    Operators operators() {
        return Operators.of(printed);
    }
}
