import dev.stoker.board.Board;
import dev.stoker.board.Post;
import dev.stoker.model.Booking;
import dev.stoker.model.Hold;
import dev.stoker.model.Needs;
import dev.stoker.model.Party;
import dev.stoker.model.Waiter;
import dev.stoker.os.Self;
import java.util.List;
import java.util.stream.LongStream;

/** Prints the microseconds that an agent with four devices spends on the board for each task that it starts. */
final class BoardCost {
    private BoardCost() {}

    public static void main(String[] arguments) {
        int tasks = Integer.parseInt(arguments[0]);
        Board board = Board.of(Self.environment());
        Party party = new Party("user", "job 1", false);
        List<String> devices = List.of("id:a", "id:b", "id:c", "id:d");
        List<Post> posts = LongStream.rangeClosed(1, 4).mapToObj(board::post).toList();
        long start = 0;
        // The first turn loads classes, which a packaged run has in its start-up cache.
        for (int task = -1; task < tasks; task++) {
            start = task == 0 ? System.nanoTime() : start;
            Post post = posts.get(task & 3);
            post.letLapse();
            long now = System.currentTimeMillis();
            board.awaitUnlocked(1000);
            board.read(now);
            Booking booking = new Booking(List.of(devices.get(task & 3)), Needs.WHOLE, 0, List.of(), 0);
            Hold hold = new Hold(party, booking, List.of("a"), now, 0, 1 + (task & 3), task);
            post.showBriefly(hold);
            Waiter.Rank rank = new Waiter.Rank(0, 4, task, task);
            board.showWaiters(List.of(new Waiter(party, Needs.ONE_DEVICE, devices, 100, rank)));
            post.show(hold);
            board.awaitUnlocked(1000);
            board.heldUnseen(booking.devices(), board.read(now));
        }
        System.out.println((System.nanoTime() - start) / 1000.0 / tasks);
    }
}
