package org.gpulease.lease.job;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.gpulease.lease.job.Order.Action;

/**
 * One try at a job's GPUs on all of its hosts: gather offers, choose, reserve, confirm. If any host falls short, all let
 * go, so no daemon holds GPUs while it waits for another's.
 *
 * @param record the job's, on the host that makes the try
 */
record Reservation(Steps steps, Participant participant, JobRecord record, Terms terms, long stamp) {
    private static final Duration ROLLBACK_AWAITED = Duration.ofSeconds(2);
    private static final Duration RESEND_AFTER = Duration.ofSeconds(2);
    private static final int MOST_RESENDS = 30;

    /**
     * The job is fenced on all of these hosts or on none.
     *
     * @param canFence whether this host can fence it. The others say so in their offers
     * @param choose from the offers and whether the job is fenced, gives the GPUs to take or why there are none
     */
    Task<JobResult> take(
            Map<String, Demand> demands, boolean canFence, BiFunction<Map<String, Answer>, Boolean, JobResult> choose) {
        return Task.onEach(
                        demands.keySet(),
                        host -> send(order(
                                Action.OFFER,
                                host,
                                requireNonNull(demands.get(host)).countToOffer(),
                                List.of())))
                .then(offers -> {
                    Answer worst = firstProblem(offers);
                    boolean fenced = canFence
                            && offers.entrySet().stream()
                                    .allMatch(offer -> offer.getKey().equals(record.host())
                                            || offer.getValue().canFence());
                    var decided = new Reservation(
                            steps, participant, record, fenced ? terms.numberedFromZero() : terms, stamp);
                    JobResult choice =
                            worst.ok() ? choose.apply(offers, fenced) : new JobResult.Failed(worst.problem(), true);
                    return choice instanceof JobResult.Granted chosen
                            ? decided.commit(chosen.indices())
                                    .then(answer -> answer.ok() ? Task.of(choice) : rollBack(answer))
                            : Task.of(choice);
                });
    }

    private Task<Answer> commit(Map<String, List<Integer>> indices) {
        String first = record.run().motherSuperior();
        List<String> sorted = terms.sharers().stream().sorted().toList();
        List<String> sisters =
                sorted.stream().filter(host -> !host.equals(first)).toList();
        return Task.inOrder(
                // Jobs that want the same hosts meet at the same one first, so one of them gets through.
                tell(sorted.subList(0, 1), Action.RESERVE, indices),
                tell(sorted.subList(1, sorted.size()), Action.RESERVE, indices),
                tell(sisters, Action.CONFIRM, Map.of()),
                steps.perform(new JobStep.Publish(record.run(), terms.fromZero() ? fromZero(indices) : indices)),
                // The first host confirms last, so its record says that every host has confirmed.
                tell(List.of(first), Action.CONFIRM, Map.of()));
    }

    private static Map<String, List<Integer>> fromZero(Map<String, List<Integer>> indices) {
        Map<String, List<Integer>> numbers = new LinkedHashMap<>(indices);
        numbers.replaceAll(
                (host, share) -> IntStream.range(0, share.size()).boxed().toList());
        return numbers;
    }

    private Task<JobResult> rollBack(Answer cause) {
        return Task.inOrder(
                        steps.atMost(ROLLBACK_AWAITED, letGo(Action.RELEASE)),
                        steps.perform(new JobStep.Publish(record.run(), Map.of())))
                .map(undone -> undone.ok()
                        ? new JobResult.Lacking("its GPUs (" + cause.problem() + ")", true)
                        : JobResult.of(undone));
    }

    /** This host lets go first, so that after a restart its record says that the others must too. */
    Task<Answer> release() {
        return Task.inOrder(
                        tell(List.of(record.host()), Action.RELEASE, Map.of()),
                        steps.perform(new JobStep.Publish(record.run(), Map.of())))
                .then(answer -> letGo(Action.RELEASE).map(notes -> answer));
    }

    /**
     * Sends RELEASE or END to all, and gives the hosts' notes after one try. A host that is away is tried again for a
     * while. One that stays away lets go by itself, when the job leaves it.
     */
    Task<List<String>> letGo(Action action) {
        return Task.onEach(terms.sharers(), host -> insist(order(action, host, 0, List.of()), MOST_RESENDS))
                .map(answers -> answers.entrySet().stream()
                        .filter(answer -> !answer.getValue().note().isEmpty())
                        .map(answer -> answer.getKey() + " " + answer.getValue().note())
                        .toList());
    }

    private Task<Answer> insist(Order order, int resends) {
        return send(order).map(answer -> {
            if (!answer.ok() && resends > 0) {
                steps.after(RESEND_AFTER, () -> insist(order, resends - 1).start(again -> {}));
            }
            return answer;
        });
    }

    Task<Answer> tell(List<String> hosts, Action action, Map<String, List<Integer>> indices) {
        return Task.onEach(hosts, host -> send(order(action, host, 0, indices.getOrDefault(host, List.of()))))
                .map(Reservation::firstProblem);
    }

    private Task<Answer> send(Order order) {
        return order.host().equals(record.host())
                ? participant.obey(order).map(answer -> answer.from(order.host()))
                : steps.perform(new JobStep.Send(order));
    }

    private Order order(Action action, String host, int count, List<Integer> indices) {
        return new Order(Order.VERSION, action, record.run(), host, stamp, terms, count, indices);
    }

    private static Answer firstProblem(Map<String, Answer> answers) {
        return answers.values().stream()
                .filter(answer -> !answer.ok())
                .findFirst()
                .orElse(Answer.DONE);
    }
}
