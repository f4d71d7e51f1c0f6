package dev.hone.node;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;

/** The settings of every actor system. They take nothing from system properties, which could turn TLS off. */
public final class Actors {
    private static final String SETTINGS = """
            pekko.daemonic = on
            pekko.jvm-shutdown-hooks = off
            pekko.loglevel = OFF
            pekko.stdout-loglevel = OFF
            pekko.log-dead-letters = off
            pekko.log-dead-letters-during-shutdown = off
            pekko.coordinated-shutdown.run-by-jvm-shutdown-hook = off
            pekko.coordinated-shutdown.run-by-actor-system-terminate = off
            """;

    private Actors() {}

    public static Config settings() {
        return ConfigFactory.parseString(SETTINGS);
    }
}
