"""What drivers share whose sources run by themselves: topics and cameras."""
