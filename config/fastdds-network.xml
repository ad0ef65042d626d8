<?xml version="1.0" encoding="UTF-8"?>
<!-- For nodes on several machines. A lost packet holds up all later ones of its topic until the
     writer's next heartbeat, which by default comes after 3 s: twice as long as a lease. Heartbeats
     are sent only while something is unacknowledged. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="cognizer" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>1</sec>
            <nanosec>0</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
      <!-- A larger datagram travels as many packets, and is lost whole with any one of them. -->
      <propertiesPolicy>
        <properties>
          <property>
            <name>fastdds.max_message_size</name>
            <value>1400</value>
          </property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
  <data_writer profile_name="cognizer_writer" is_default_profile="true">
    <times>
      <heartbeat_period>
        <sec>0</sec>
        <nanosec>30000000</nanosec>
      </heartbeat_period>
    </times>
  </data_writer>
</profiles>
