"""The product's ideas as plain values. Nothing here touches a file, a socket or a screen."""
