"""The order search for measurements and mixed tables, which refits parents while a variable moves.

Dense graphs and hubs have too many good parent sets to list. So, as in BOSS (Andrews et al. 2023)
and FLOP (Wienöbst et al. 2025), parents are found anew by growing and shrinking the present ones.
"""
