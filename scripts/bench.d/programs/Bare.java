/** The least that a JVM can be asked to do. */
final class Bare {
    public static void main(String[] arguments) {}
}
