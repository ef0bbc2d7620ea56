package org.gpulease.server.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * What a credential vouches for. The message itself travels beside it, since MUNGE takes under 1 MiB, and so that
 * nothing large is read from a stranger.
 *
 * @param subject of a request, the host that it is for; of a reply, how the request ended
 * @param answers of a request, the connection's greeting; of a reply, the digest of the request's credential
 * @param digest that of the message
 */
record Seal(Kind kind, String subject, String answers, String digest) {
    enum Kind {
        REQUEST,
        REPLY
    }

    /** The subject of a reply that is no failure. The others are the names of exit codes. */
    static final String SUCCESS = "SUCCESS";

    /** The credential that vouches for a message. */
    static byte[] make(Munge munge, Kind kind, String subject, String answers, byte[] message) throws Refusal {
        return munge.encode(String.join("\n", Wire.PROTOCOL, kind.name(), subject, answers, digestOf(message)));
    }

    /** Accepts only root's credential of the kind expected, made in answer to what this side has just sent. */
    static Seal open(Munge munge, byte[] credential, Kind kind, String answers) throws Refusal {
        String[] lines = munge.decode(credential).split("\n", -1);
        if (lines.length != 5 || !lines[0].equals(Wire.PROTOCOL) || !lines[1].equals(kind.name())) {
            throw new Refusal("its credential was made for another purpose; run the same gpulease on all nodes");
        }
        if (!lines[3].equals(answers)) {
            throw new Refusal("its credential was made for another exchange; find out who sends recorded messages");
        }
        return new Seal(kind, lines[2], answers, lines[4]);
    }

    /** The message's text, if it is the one that was sealed. */
    String verify(byte[] message) throws Refusal {
        if (!digestOf(message).equals(digest)) {
            throw new Refusal("it was altered on the way; check the network between the nodes");
        }
        return new String(message, UTF_8);
    }

    static String digestOf(byte[] bytes) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }
}
