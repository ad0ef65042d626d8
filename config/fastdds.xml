<?xml version="1.0" encoding="UTF-8"?>
<!-- For nodes that stay up on one machine. A client that starts soon after another has left often
     hears of them only at their next announcement, which by default comes every 3 s. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="cognizer" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>200000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
