"""How the shipped recolouring model is made."""
