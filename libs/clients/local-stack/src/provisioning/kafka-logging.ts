/** It quotes each token that it refuses, which may be good elsewhere. */
export const KAFKA_TOKEN_LOGGER = 'org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler';

/** The configuration in Kafka's image also writes a file an hour into the container, and deletes none. */
export const KAFKA_LOGGING = `Configuration:
  Appenders:
    Console:
      name: STDOUT
      PatternLayout:
        pattern: '[%d] %p %m (%c)%n'
  Loggers:
    Root:
      level: INFO
      AppenderRef:
        - ref: STDOUT
    Logger:
      - name: state.change.logger
        level: WARN
      - name: ${KAFKA_TOKEN_LOGGER}
        level: ERROR
`;
