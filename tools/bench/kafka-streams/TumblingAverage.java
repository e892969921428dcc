import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.Stores;

/**
 * Kafka Streams: the one-second average of each key. Arguments: THREADS STATE_FOLDER.
 * Each line of input is one job, with tabs between BROKERS LOGIN INPUT OUTPUT MESSAGES.
 */
public class TumblingAverage {
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Event(String type, String time, Data data) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  record Data(double temperature) {}

  record Total(double sum, long count) {}

  /** Passes on each reading of a message under its own time. */
  static class TimedReadings extends ContextualFixedKeyProcessor<String, Event[], Event> {
    @Override
    public void process(FixedKeyRecord<String, Event[]> message) {
      for (var event : message.value())
        if (event.type.equals("contoso.sensors.reading"))
          context().forward(message.withValue(event).withTimestamp(Instant.parse(event.time).toEpochMilli()));
    }
  }

  static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.ACCEPT_SINGLE_VALUE_AS_ARRAY);

  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = lines.readLine()) != null; ) {
      var job = line.split("\t");
      var config = config(args[0], args[1], job[0], job[1]);
      config.put("application.id", "peer-" + job[3]);
      var seen = new LongAdder();
      // Closing writes what the cache still holds, so the last rows do not wait for the next commit.
      try (var streams = new KafkaStreams(topology(job[2], job[3], seen), config)) {
        streams.setUncaughtExceptionHandler(error -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(1);
          return null;
        });
        streams.start();
        while (seen.sum() == 0) Thread.sleep(5);
        System.out.println("started");
        while (seen.sum() < Long.parseLong(job[4])) Thread.sleep(20);
      }
      System.out.println("finished");
    }
  }

  static Properties config(String threads, String folder, String brokers, String login) {
    var config = new Properties();
    config.put("bootstrap.servers", brokers);
    config.put("security.protocol", "SASL_PLAINTEXT");
    config.put("sasl.mechanism", "PLAIN");
    config.put("sasl.jaas.config", login);
    config.put("state.dir", folder);
    config.put("num.stream.threads", threads);
    config.put("commit.interval.ms", "5000");
    config.put("statestore.cache.max.bytes", "200000000");
    config.put("consumer.max.poll.records", "5000");
    config.put("consumer.receive.buffer.bytes", "-1");
    // The broker flushes every batch, so small ones would hold it back.
    config.put("producer.batch.size", "524288");
    return config;
  }

  static Topology topology(String input, String output, LongAdder seen) {
    Serde<Event[]> events = Serdes.serdeFrom((topic, event) -> null, (topic, body) -> parse(body));
    Serde<Total> totals = Serdes.serdeFrom(
        (topic, total) -> ByteBuffer.allocate(16).putDouble(total.sum).putLong(total.count).array(),
        (topic, bytes) -> new Total(ByteBuffer.wrap(bytes).getDouble(0), ByteBuffer.wrap(bytes).getLong(8)));
    var store = Stores.inMemoryWindowStore("totals", Duration.ofSeconds(6), Duration.ofSeconds(1), false);
    var builder = new StreamsBuilder();
    builder.stream(input, Consumed.with(Serdes.String(), events))
        .peek((key, message) -> seen.increment())
        .processValues(TimedReadings::new)
        .groupByKey()
        .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofSeconds(1), Duration.ofSeconds(5)))
        .aggregate(() -> new Total(0, 0), (key, event, total) -> new Total(total.sum + event.data.temperature, total.count + 1),
            Materialized.<String, Total>as(store).withKeySerde(Serdes.String()).withValueSerde(totals))
        .toStream()
        .map((window, total) -> KeyValue.pair(window.key(), JSON.createObjectNode()
            .put("device", window.key())
            .put("moment", window.window().endTime().toString())
            .put("average", total.sum / total.count)
            .toString()))
        .to(output, Produced.with(Serdes.String(), Serdes.String()));
    return builder.build();
  }

  static Event[] parse(byte[] body) {
    try {
      return JSON.readValue(body, Event[].class);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
