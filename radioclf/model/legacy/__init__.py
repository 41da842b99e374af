"""What the model folders of earlier releases need, to answer as they did."""
