package org.gpulease.torque.doctor;

import java.util.List;
import java.util.Optional;
import org.gpulease.api.Failure;
import org.gpulease.batch.Programs;
import org.gpulease.torque.maui.PbsNode;
import org.gpulease.torque.site.Operators;

/** pbs_server's settings and nodes at one moment. */
public record ServerView(String printed, List<PbsNode> nodes) {
    public ServerView {
        nodes = List.copyOf(nodes);
    }

    /**
     * Asks the server.
     *
     * @throws Failure if it does not answer
     */
    public static ServerView read(Programs commands) {
        String cause = "pbs_server cannot be asked";
        String remedy =
                "systemctl restart trqauthd  # or restart pbs_server on the head, or set torque-bin if qmgr was not found";
        String printed = commands.run("qmgr", "-c", "print server").outOrFail(cause, remedy);
        return new ServerView(printed, PbsNode.list(commands, cause, remedy));
    }

    /** The node of this name, or else the one whose name differs only by a domain. */
    public Optional<PbsNode> node(String name) {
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
