package io.shardgate.proxy.app.cli;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Handles SIGHUP. Uses sun.misc.Signal by reflection, as a direct use draws a compiler warning that can't be suppressed. */
final class Hangup {
    private Hangup() {}

    /** Runs the action on a new thread at each signal. Returns false if the process was started with SIGHUP ignored. */
    static boolean handle(Runnable action) throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        MethodHandle run = MethodHandles.publicLookup()
                .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                .bindTo(action);
        Object earlier = signal.getMethod("handle", signal, handler)
                .invoke(
                        null,
                        signal.getConstructor(String.class).newInstance("HUP"),
                        MethodHandleProxies.asInterfaceInstance(handler, MethodHandles.dropArguments(run, 0, signal)));
        return !handler.getField("SIG_IGN").get(null).equals(earlier);
    }
}
