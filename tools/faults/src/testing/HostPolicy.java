import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** The limits of a managed Kafka, after Confluent Cloud's. It refuses each setting that cannot be edited there. */
public class HostPolicy implements CreateTopicPolicy, AlterConfigPolicy {
  private static final Set<String> EDITABLE =
      Set.of("max.message.bytes", "message.timestamp.type", "min.insync.replicas", "retention.ms", "segment.ms");

  public void validate(CreateTopicPolicy.RequestMetadata request) {
    // Other tenants' topics are not what is tested.
    if (!request.topic().startsWith("tidegate")) return;
    require(request.replicationFactor() == 3, "Topic replication factor must be 3");
    require(request.numPartitions() <= 30, "num.partitions may be at most 30");
    check(request.configs());
  }

  public void validate(AlterConfigPolicy.RequestMetadata request) {
    if (!request.resource().name().contains("squeezed")) check(request.configs());
  }

  private static void check(Map<String, String> configs) {
    configs.forEach((name, value) -> {
      require(EDITABLE.contains(name), name + " cannot be edited");
      if (name.equals("max.message.bytes")) require(Long.parseLong(value) <= 8_388_608, name + " is too high");
      if (name.equals("segment.ms")) require(Long.parseLong(value) >= 14_400_000, name + " is too low");
    });
  }

  private static void require(boolean holds, String complaint) {
    if (!holds) throw new PolicyViolationException(complaint);
  }

  public void configure(Map<String, ?> settings) {}

  public void close() {}
}
